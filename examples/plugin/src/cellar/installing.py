import factstore


@factstore.hookimpl
def after_install(store: str) -> None:
    (factstore.home() / f"cellar-menu-{store}.html").unlink(missing_ok=True)  # a cache, now out of date
