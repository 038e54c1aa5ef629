import pytest

from support import SHOP


@pytest.fixture
def store(store):
    store.register_attribute(
        [{**one, "distinct_from": ["document/hash", "document/url"]} for one in SHOP[:10]]
    )
    return store
