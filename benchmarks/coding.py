"""How well `recall` answers a coding agent's questions, through MCP servers in several repositories.

./run nox -s bench -- coding [--model english]

The memories and questions in coding_set/ are model-written and model-labelled. The ranking was tuned on
the three tuning parts, and never on held_out.tsv. Each part is one store, with two projects and the user.
A question is answered if its memory is among the first five, or in `nearest`. One of the kind `none` has no
answer in its project, though it may have one in the other.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from memory_agent import Agent, add_options, agent_on, new_store, setting, wait_for_vectors

Row = dict[str, str]

_SET = Path(__file__).with_name("coding_set")
PARTS = sorted(path.stem for path in _SET.glob("*.tsv"))


def rows_of(part: str) -> list[Row]:
    with (_SET / f"{part}.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [row | {"text": row["text"].replace("\\n", "\n")} for row in rows]


def remember(agents: dict[str, Agent], row: Row) -> int:
    name, _, kind = (f"{row['project']}:project" if row["about"] == "-" else row["about"]).partition(":")
    agent = agents.get(row["project"]) or next(iter(agents.values()))
    scope = "user" if row["project"] == "user" else "project"
    reply = agent(
        "remember", entity_name=name, entity_kind=kind, layer=row["kind"], content=row["text"], scope=scope
    )
    return int(reply["memory_id"])


def measure(agents: dict[str, Agent], rows: list[Row]) -> dict[str, list[bool]]:
    ids = {row["label"]: remember(agents, row) for row in rows if row["row"] == "memory"}
    for agent in agents.values():
        wait_for_vectors(agent)
    figures = defaultdict(list)
    for row in (row for row in rows if row["row"] == "question"):
        reply = agents[row["project"]]("recall", query=row["text"], limit=5)
        sure, nearest = ([memory["id"] for memory in reply.get(key, ())] for key in ("memories", "nearest"))
        if row["kind"] == "none":
            figures["unanswerable, with empty memories"].append(not sure)
            continue
        for title in ("answered", f"answered, of the kind {row['kind']}"):
            figures[title].append(ids[row["label"]] in sure + nearest)
        figures["answered in memories"].append(ids[row["label"]] in sure)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    add_options(parser)
    options = parser.parse_args()
    with setting(options) as admin_dsn:
        for part in options.parts:
            rows, agents = rows_of(part), {}
            with new_store(admin_dsn) as dsn, tempfile.TemporaryDirectory() as folder, ExitStack() as servers:
                for project in sorted({row["project"] for row in rows} - {"user"}):
                    Path(folder, project, ".git").mkdir(parents=True)
                    agents[project] = servers.enter_context(agent_on(dsn, Path(folder, project)))
                for title, values in sorted(measure(agents, rows).items()):
                    print(
                        f"{part:9} {title:35} {sum(values):3} of {len(values):3}  {sum(values) / len(values):.0%}"
                    )


if __name__ == "__main__":
    main()
