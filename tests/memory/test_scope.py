"""Which project a memory belongs to, and what recall makes of that."""

import pytest

from factstore_memory import Entity, Memory, MemoryRefused, project_key, remember_all
from support import column

pytestmark = pytest.mark.factstore_packs("memory")

SHOP, BLOG = "project:/code/shop", "project:/code/blog"
STRIPE = Entity("Stripe", "company")


def test_a_memory_belongs_to_where_it_was_written_or_to_what_it_is_about(store):
    memories = {
        SHOP: Memory(STRIPE, "caveat", "Webhooks come twice", project=SHOP),
        "user": Memory(STRIPE, "caveat", "The dashboard needs a second factor"),
        BLOG: Memory(Entity("blog", "project", BLOG), "context", "Built with Hugo", project=SHOP),
        "project:wiki": Memory(Entity("Wiki", "project"), "context", "Runs on a Raspberry Pi"),
    }
    remember_all(store, memories.values())
    assert column(store, "select project from memory.memories order by id") == list(memories)
    with pytest.raises(MemoryRefused, match="project_key"):
        remember_all(store, [Memory(STRIPE, "caveat", "Slow", project="shop")])


def test_each_project_has_its_own_copy_unless_the_user_has_it(store):
    def remember(*projects):
        memories = [Memory(STRIPE, "caveat", "Webhooks come twice", project=key) for key in projects]
        return [(one.memory_id, one.status) for one in remember_all(store, memories, restore=True)]

    (shop, _), (blog, status) = remember(SHOP, BLOG)
    assert (shop != blog, status) == (True, "created")
    assert remember(BLOG, SHOP) == [(blog, "duplicate"), (shop, "duplicate")]
    assert remember("user") == [(shop, "updated")]
    assert remember("project:/code/wiki") == [(shop, "duplicate")]


def test_the_home_folder_is_no_project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert [project_key(folder) for folder in ("/", tmp_path)] == [None, None]
    assert project_key(tmp_path / "shop") == f"project:{tmp_path.resolve()}/shop"
