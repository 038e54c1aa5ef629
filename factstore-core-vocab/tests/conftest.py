import pytest

from factstore.cli import main


@pytest.fixture
def command(store, capsys, monkeypatch, factstore_admin, tmp_path):
    """Runs `factstore` in this process, as a writer of the store, and gives its `out` and `err`."""
    monkeypatch.setenv("FACTSTORE_HOME", str(tmp_path))
    monkeypatch.setenv("FACTSTORE_DSN", factstore_admin.actor(store.name, "operator").dsn)

    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert (ended.value.code, "Traceback" in printed.err) == (code, False), printed
        return printed

    return run
