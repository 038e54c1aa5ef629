"""Tools read files only inside the roots. The client is a real one; the server runs in this process."""

import os
from contextlib import asynccontextmanager

import mcp
import pytest
from mcp import types

from factstore_mcp._server import build_server
from factstore_mcp._toolbox import Toolbox
from mail_support import save
from support import call

pytestmark = pytest.mark.anyio

MODES = ("auto", "legacy")  # the newer protocol asks for roots in a reply, the older in a request
FOLDERS = ("configured", "offered 目录", "working", "configured-too")


@pytest.fixture
def connect(store, tmp_path, monkeypatch):
    for name in FOLDERS:
        save(tmp_path / name / "a.txt", name)
    monkeypatch.chdir(tmp_path / "working")
    monkeypatch.delenv("FACTSTORE_ROOTS", raising=False)

    @asynccontextmanager
    async def connected(roots=None, mode="auto"):
        async def list_roots(context):
            if isinstance(roots, types.ErrorData):
                return roots
            return types.ListRootsResult(roots=[types.Root(uri=uri) for uri in roots])

        server = build_server(lambda context: Toolbox(lambda: store, None))
        callback = None if roots is None else list_roots
        async with mcp.Client(server, mode=mode, list_roots_callback=callback) as client:
            yield client

    return connected


async def readable(client, tmp_path):
    results = {
        name: await client.call_tool("read_document", {"path": f"{tmp_path}/{name}/a.txt"})
        for name in FOLDERS
    }
    assert all("FACTSTORE_ROOTS" in result.content[0].text for result in results.values() if result.is_error)
    return [name for name, result in results.items() if not result.is_error]


async def test_the_variable_then_the_clients_roots_then_the_working_directory(connect, tmp_path, monkeypatch):
    async with connect() as client:
        assert await readable(client, tmp_path) == ["working"]
    for mode in MODES:
        roots = [(tmp_path / "offered 目录").as_uri()]
        async with connect(roots, mode) as client:
            assert await readable(client, tmp_path) == ["offered 目录"]
            with monkeypatch.context() as patch:
                patch.setenv(
                    "FACTSTORE_ROOTS", f"{tmp_path}/configured{os.pathsep}{os.pathsep}{tmp_path}/gone"
                )
                assert await readable(client, tmp_path) == ["configured"]
            roots[:] = [(tmp_path / "gone").as_uri(), f"file://server.example{tmp_path}"]
            assert await readable(client, tmp_path) == []
            roots.clear()
            assert await readable(client, tmp_path) == ["working"]


async def test_a_client_that_will_not_name_its_roots_gets_none(connect, tmp_path):
    async with connect(types.ErrorData(code=types.INTERNAL_ERROR, message="No."), "legacy") as client:
        assert await readable(client, tmp_path) == []


async def test_links_are_resolved(connect, tmp_path, monkeypatch):
    root, outside = tmp_path / "configured", tmp_path / "configured-too"
    (tmp_path / "shortcut").symlink_to(root)
    monkeypatch.setenv("FACTSTORE_ROOTS", str(tmp_path / "shortcut"))
    (root / "file.txt").symlink_to(outside / "a.txt")
    (root / "folder").symlink_to(outside)
    (root / "same.txt").symlink_to("a.txt")
    async with connect() as client:
        assert "\nconfigured\n" in (await call(client, "read_document", path="same.txt"))["text"]
        for path in ("file.txt", "folder", "folder/a.txt", "..", "../configured-too/a.txt", "../gone"):
            for tool, more in (
                ("list_documents", {}),
                ("read_document", {}),
                ("record_statements", {"statements": []}),
            ):
                assert (
                    "outside the folders"
                    in (await call(client, tool, path=path, fails=True, **more))["error"]
                )
        listing = await call(client, "list_documents", path=".")
        assert [row["title"] for row in listing["documents"]] == ["a.txt"]
        assert [skip["name"] for skip in listing["skipped"]] == [f"{root}/file.txt", f"{root}/folder"]

        monkeypatch.setenv("FACTSTORE_ROOTS", str(tmp_path))
        known = (await call(client, "read_document", path="configured/file.txt"))["hash"]
        await call(client, "list_documents", path="configured")
        monkeypatch.setenv("FACTSTORE_ROOTS", str(root))
        assert (
            "No document" in (await call(client, "read_document", path=".", hash=known, fails=True))["error"]
        )
