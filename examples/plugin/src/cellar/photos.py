import factstore


@factstore.hookimpl
def drop_erased(store: "factstore.Store") -> None:
    """A photo of each label is kept under its wine's ID."""
    for (e,) in store.rows('select v from "fs/excised_entity"'):
        (store.folder() / "cellar" / f"{e}.jpg").unlink(missing_ok=True)
