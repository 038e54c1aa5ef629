import pytest

from factstore.cli import main


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    """No test may reach the settings of whoever runs it."""
    (folder := tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def setup_command(capsys):
    """Runs `factstore setup` in this process, and checks its exit code."""

    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as ended:
            main(["setup", *map(str, arguments)])
        printed = capsys.readouterr()
        assert ended.value.code == code, printed
        assert "unexpected" not in printed.err
        return printed

    return run
