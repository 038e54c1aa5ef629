"""Recall without being asked."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import factstore
from factstore_memory import project_key
from factstore_memory._prompts.addition import addition_to
from support import wait_until

pytestmark = pytest.mark.factstore_packs("memory")


def test_only_a_few_sure_memories_of_this_project_are_added(store, note, repositories):
    shop, blog = map(project_key, repositories.values())

    def added(prompt):
        return addition_to(store, prompt, str(repositories["shop"]), "this session").splitlines()[1:]

    own = note("Money amounts are integer cents.\nNever floats.", "caveat", project=shop)
    note("Money amounts are decimals", "caveat", "blog", project=blog)
    note("Money amounts look wrong", "caveat", thread="this session", project=shop)
    note("Round the money amounts", thread="earlier", source="claude-code:earlier", project=shop)
    [line] = added("Add a discount to the order form, with a label in grey. How are money amounts kept?")
    assert line.startswith(
        f"- Money amounts are integer cents. Never floats. (caveat about shop, memory {own}, "
    )
    for prompt in ("", "money", "ok go on then", "Write a poem about money, autumn and the sea"):
        assert added(prompt) == [], prompt

    for number in range(5):
        note(f"Glaze batch {number} cracked. " * 300, project="user")
    lines = added("Which glaze batch cracked?")
    assert (len(lines), max(map(len, lines)) < 400) == (3, True)


@pytest.fixture
def hook(cli, store_name, repositories):
    """Runs the command that setup installs, and returns what it prints."""
    cli("memory", "setup", "--store", store_name, "--auto-recall")
    cli("memory", "setup", "--store", store_name, "--auto-recall")
    hooks = json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"]
    [group] = hooks["UserPromptSubmit"]
    assert (len(hooks["SessionStart"]), hooks["SessionStart"][1]) == (2, group)

    def run(**event):
        text = json.dumps({"cwd": str(repositories["shop"]), "session_id": "s"} | event) if event else "]"
        ran = subprocess.run(
            group["hooks"][0]["command"], shell=True, input=text, text=True, capture_output=True
        )
        assert (ran.returncode, ran.stderr) == (0, "")
        return ran.stdout

    yield run
    for path in factstore.home().glob("memory/*.sock"):
        path.unlink()  # which ends the listener


def test_the_hook_adds_a_memory_that_it_finds_by_meaning(model, hook, note):
    note("Her daughter plays the violin.", about="Ana", kind="person")
    assert hook(hook_event_name="SessionStart") == hook() == ""
    printed = []
    wait_until(
        lambda: printed.append(hook(prompt="Which musical instrument is the girl practising?")) or printed[-1]
    )
    output = json.loads(printed[-1])["hookSpecificOutput"]
    assert (output["hookEventName"], "plays the violin" in output["additionalContext"]) == (
        "UserPromptSubmit",
        True,
    )
    assert hook(prompt="Rename the shipping module") == ""


def test_the_hook_gives_up_on_a_listener_that_never_answers(hook, note, monkeypatch):
    note("The kiln is gas-fired", project="user")
    wait_until(lambda: hook(prompt="is the kiln gas-fired?"))
    [path] = factstore.home().glob("memory/*.sock")
    monkeypatch.chdir(path.parent)
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind("silent")
        silent.listen()
        os.replace("silent", path.name)  # noqa: PTH105
        assert hook(prompt="is the kiln gas-fired?") == ""
    wait_until(lambda: hook(prompt="is the kiln gas-fired?"))


def test_a_hook_that_starts_too_late_adds_nothing_but_still_starts_the_listener(hook, note, store_name):
    note("The kiln is gas-fired", project="user")
    late = "import sys, time; time.sleep(0.3); from factstore.__main__ import main; main()"
    ran = subprocess.run(
        [sys.executable, "-c", late, "memory", "prompt-hook", "--store", store_name],
        input=json.dumps({"prompt": "is the kiln gas-fired?"}).encode(),
        capture_output=True,
    )
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")
    assert wait_until(lambda: list(factstore.home().glob("memory/*.sock")))


def test_it_is_an_option_and_needs_a_client_with_hooks(cli, store_name):
    assert "prompt-hook" not in cli("memory", "setup", "--store", store_name, "--print").out
    assert (
        "UserPromptSubmit"
        in cli("memory", "setup", "codex", "--store", store_name, "--print", "--auto-recall").out
    )
    assert "needs the hooks" in cli("memory", "setup", "cursor", "--auto-recall", code=2).err
