import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import factstore
from factstore_memory import _telemetry
from factstore_memory._capture import worker
from transcript_support import Transcript, memory_command, take_in  # noqa: F401

pytestmark = pytest.mark.factstore_packs("factstore-memory")


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append((self.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
        self.send_response(302 if self.path == "/moved" else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    do_GET = do_POST  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def collector(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("DO_NOT_TRACK", raising=False)
    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        server.received, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def telemetry(memory_command, store_name):  # noqa: F811
    return lambda *flags, code=0: memory_command("telemetry", "--store", store_name, *flags, code=code)


def test_nothing_is_sent_until_asked_and_then_just_the_preview(
    telemetry, collector, store, store_name, tmp_path, monkeypatch
):
    said = Transcript(tmp_path).user("Never e-mail Okafor.").edit("/code/shop/db.py")
    take_in(store, said)

    def run_the_hooks_worker():
        (note := tmp_path / "note").write_text(str(said.path))
        worker._work_through([note], store_name, "claude-code")

    preview = telemetry()
    assert "Telemetry is off" in preview.err
    assert "is off" in telemetry("--send", code=1).err
    run_the_hooks_worker()
    assert telemetry("--url", f"{collector.url}/counts").out == preview.out
    assert collector.received == []

    for _ in range(2):
        run_the_hooks_worker()
    assert collector.received == [("/counts", preview.out.strip().encode())]
    assert json.loads(preview.out) == {
        "format": 1,
        "version": factstore.__version__,
        "counts": {
            "memories": 2,
            "layers": {
                "goal": 0,
                "context": 0,
                "emotion": 0,
                "implementation": 1,
                "caveat": 1,
                "learning": 0,
            },
            "entities": 1,
            "kinds": {"person": 0, "company": 0, "project": 1, "concept": 0, "file": 0, "other": 0},
            "links": 0,
            "edits": 1,
            "edited_files": 1,
            "sessions_with_edits": 1,
        },
    }

    os.utime(factstore.home() / "memory/telemetry-tried", (0, 0))
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    _telemetry.send_if_due(store)
    assert len(collector.received) == 1
    monkeypatch.delenv("DO_NOT_TRACK")
    _telemetry.send_if_due(store)
    assert len(collector.received) == 2
    telemetry("--off")
    assert _telemetry.address() is None


def test_a_bad_address_is_refused_and_a_redirect_is_not_followed(telemetry, collector):
    for url in ("", "counts", "file:///counts", "http://", "http://127.0.0.1:port", f"{collector.url}/a b"):
        with pytest.raises(factstore.FactstoreError, match="http:// or https://"):
            _telemetry.turn_on(url)
    assert "could not be sent" in telemetry("--url", f"{collector.url}/moved", "--send", code=1).err
    assert [path for path, _ in collector.received] == ["/moved"]
