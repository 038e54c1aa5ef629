import pytest

import factstore_catalogue
from factstore_catalogue._profile.report import profile_file
from factstore_catalogue._tables import ReadOptions


@pytest.fixture
def write(tmp_path):
    def write_lines(name, *lines, charset="utf-8"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), charset)
        return path

    return write_lines


@pytest.fixture
def loaded(store, write):
    """Writes a file, loads it, and returns its report."""

    def load(name, *lines, **options):
        [report] = factstore_catalogue.load(store, write(name, *lines), **options).files
        return report

    return load


@pytest.fixture
def draft(write):
    """Profiles a file with no store, and returns the path of its draft."""

    def draft_for(path, **options):
        found = profile_file(path, ReadOptions(**options), store=None, table_name=None, explode=None)
        return write(f"{path.name}.toml", found["draft"])

    return draft_for


@pytest.fixture
def drafted(store, write, draft):
    """Writes a file, loads it with its own draft, and returns its report."""

    def load(name, *lines, account=None, **options):
        path = write(name, *lines)
        [report] = factstore_catalogue.load(
            store, path, mappings=draft(path, **options), account=account
        ).files
        return report

    return load
