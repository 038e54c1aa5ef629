"""How long a prompt waits for the hook of `memory setup --auto-recall`, and what that adds.

./run nox -s bench -- prompt_hook [--model english]

The prompts are the questions of one part of coding_set/, in a store that also has invented memories.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import median

import factstore
from coding import PARTS, rows_of
from factstore_memory import Entity, Memory, project_key, recall, remember_all
from memory_agent import add_options, new_store, setting
from recall import invented_memories

_START_SECONDS = 5  # from a session's start to its first prompt


def run_hook(dsn: str, folder: Path, prompt: str) -> tuple[float, str]:
    """Its milliseconds, and what it adds."""
    command = [str(Path(sys.executable).with_name("factstore")), "memory", "prompt-hook"]
    event = json.dumps({"prompt": prompt, "cwd": str(folder), "session_id": "s"})
    start = time.perf_counter()
    printed = subprocess.check_output(
        command, input=event, text=True, env=os.environ | {"FACTSTORE_DSN": dsn}
    )
    return 1000 * (time.perf_counter() - start), printed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--memories", type=int, default=6000)
    parser.add_argument("--part", choices=PARTS, default="tuning_3")
    add_options(parser)
    options = parser.parse_args()
    rows = rows_of(options.part)
    told = [row for row in rows if row["row"] == "memory"]
    with setting(options) as admin_dsn, new_store(admin_dsn) as dsn, tempfile.TemporaryDirectory() as folder:
        owners = {row["project"]: project_key(Path(folder, row["project"])) for row in told} | {
            "user": "user"
        }
        notes = [
            Memory(Entity("notes", "other"), r["kind"], r["text"], project=owners[r["project"]]) for r in told
        ]
        with factstore.connect(dsn) as store:
            ids = {
                row["label"]: one.memory_id for row, one in zip(told, remember_all(store, notes), strict=True)
            }
            remember_all(store, islice(invented_memories(random.Random(0)), options.memories))
            recall(store, "ready?", wait=3600)
        cold, _ = run_hook(dsn, Path(folder), "a prompt that finds no listener")
        time.sleep(_START_SECONDS)
        asked = [row for row in rows if row["row"] == "question"]
        times, printed = zip(
            *(run_hook(dsn, Path(folder, r["project"]), r["text"]) for r in asked), strict=True
        )
    pairs = list(zip(asked, printed, strict=True))
    right = [f"memory {ids[row['label']]}," in text for row, text in pairs if row["kind"] != "none" and text]
    silent = [not text for row, text in pairs if row["kind"] == "none"]
    print(f"ms: median {median(times):.0f}, slowest {max(times):.0f}, with no listener {cold:.0f}")
    print(
        f"of {len(asked) - len(silent)} answerable prompts, it adds to {len(right)}, and the answer to {sum(right)}"
    )
    print(f"of {len(silent)} others, it adds nothing to {sum(silent)}; load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
