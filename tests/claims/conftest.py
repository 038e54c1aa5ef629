import pytest

import factstore_catalogue
from exports_support import ORDERS


@pytest.fixture
def export(store, tmp_path):
    """Loads rows as the export of a month in 2026, and returns its file."""

    def load(month, *rows, name=None):
        path = tmp_path / f"{name or month}.csv"
        path.write_text("\n".join([f"{ORDERS},Tags", *(f"{row},{name or month}" for row in rows)]))
        exported_at = f"2026-{month:02}-01" if isinstance(month, int) else month
        assert factstore_catalogue.load(store, path, exported_at=exported_at).ok
        return path

    return load
