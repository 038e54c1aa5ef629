"""Two agents, each with a server of its own, read one project."""

import os

import pytest

from factstore_memory._read_smart.resets import reset_readers
from support import call, mcp_client

SOURCE = "def first():\n    return 1\n\n\n# one\n\n\ndef second():\n    return 2\n" + "x = 0\n" * 30


@pytest.mark.anyio
@pytest.mark.factstore_packs("factstore-memory")
async def test_each_connection_is_a_reader(tmp_path, server_environment, store_name):
    (project := tmp_path / "project").mkdir()
    (file := project / "a.py").write_text(SOURCE)
    (project / "long.txt").write_text(long := '"quoted"\n' * 4000)
    (tmp_path / "outside").write_text("not the project's")
    (project / "link").symlink_to(tmp_path / "outside")
    environment = server_environment | {"FACTSTORE_ROOTS": str(project)}
    async with (
        mcp_client(environment, "--store", store_name, "--actor", "a") as a,
        mcp_client(environment, "--store", store_name, "--actor", "b") as b,
    ):
        assert (await call(a, "read_smart", path="a.py"))["content"] == SOURCE
        assert (await call(a, "read_smart", path=str(file)))["status"] == "unchanged"
        assert (await call(b, "read_smart", path="a.py"))["content"] == SOURCE

        # An edit between functions that keeps the file's size and time.
        before = file.stat()
        file.write_text(edited := SOURCE.replace("# one", "# two"))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        for agent in (a, b):
            assert "-# one\n+# two\n" in (await call(agent, "read_smart", path="a.py"))["diff"]

        reset_readers()  # as the hook does after a compaction
        for agent in (a, b):
            assert (await call(agent, "read_smart", path="a.py"))["content"] == edited

        pages = [await call(a, "read_smart", path="long.txt", page=page) for page in (1, 2, 3)]
        assert "".join(page["content"] for page in pages) == long
        for path in ("link", "../outside"):
            assert "outside the folders" in (await call(a, "read_smart", path=path, fails=True))["error"]


@pytest.mark.anyio
@pytest.mark.factstore_packs("factstore-memory")
async def test_agents_that_share_a_connection_keep_apart_by_reader(tmp_path, agent_environment):
    (file := tmp_path / "a.py").write_text(SOURCE)
    async with mcp_client(agent_environment | {"FACTSTORE_ROOTS": str(tmp_path)}) as client:

        async def read(**arguments):
            return await call(client, "read_smart", path="a.py", **arguments)

        parent = (await read(reader="new"))["reader"]
        again = await read(reader=parent)
        assert (again["status"], again["reader"]) == ("unchanged", parent)
        others = [await read(reader=name) for name in ("new", "new", "made up", "made up", None)]
        assert [reply["content"] for reply in others] == [SOURCE] * 5
        assert len({parent, *(reply.get("reader") for reply in others)}) == 6

        file.write_text(SOURCE.replace("# one", "# two"))
        for reader in (parent, others[0]["reader"], None):
            assert "-# one\n+# two\n" in (await read(reader=reader))["diff"]


@pytest.mark.anyio
@pytest.mark.factstore_packs("factstore-memory")
async def test_only_the_version_of_this_file_gets_unchanged(tmp_path, agent_environment):
    for name in ("a.py", "b.py"):
        (tmp_path / name).write_text(SOURCE)
    async with mcp_client(agent_environment | {"FACTSTORE_ROOTS": str(tmp_path)}) as client:
        version = (await call(client, "read_smart", path="a.py"))["version"]
        assert (await call(client, "read_smart", path="a.py", version=version))["status"] == "unchanged"
        for path, given in [("a.py", "none"), ("a.py", ""), ("b.py", version)]:
            assert (await call(client, "read_smart", path=path, version=given))["content"] == SOURCE
        assert (await call(client, "read_smart", path="a.py"))["status"] == "unchanged"
        reset_readers()
        assert (await call(client, "read_smart", path="a.py", version=version))["content"] == SOURCE
