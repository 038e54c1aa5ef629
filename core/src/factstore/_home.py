"""Where factstore keeps its files on this machine."""

import os
from pathlib import Path

# Two servers may each have a store of one name, but its owner's name is random.
STORE_ID = """
    SELECT datname || '-' || split_part(pg_get_userbyid(datdba), '_', 2)
    FROM pg_database WHERE datname = current_database()
"""


def store_folder(store_id: str) -> Path:
    return home() / "stores" / Path(store_id).name


def home() -> Path:
    """The folder named by FACTSTORE_HOME, else the user's data folder. It may not exist yet."""
    if configured := os.environ.get("FACTSTORE_HOME"):
        return Path(configured).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("factstore", appauthor=False)
