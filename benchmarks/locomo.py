"""Evidence recall@10 on LoCoMo, through the MCP tools `remember` and `recall`.

./run nox -s bench -- locomo PATH/TO/locomo10.json [--model english]

Each conversation gets a store, and each turn is one memory about its speaker. Categories 1 to 4 are asked.
Then each store is asked the other conversations' questions that name only strangers, which nothing fits.
"""

import argparse
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import Any

from memory_agent import Agent, add_options, agent_on, new_store, setting, wait_for_vectors

_AT = 10

Sample = dict[str, Any]


def turns_of(sample: Sample) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each turn's label, and the arguments that remember it."""
    conversation = sample["conversation"]
    for session, turns in conversation.items():
        if re.fullmatch(r"session_\d+", session):
            written = conversation[f"{session}_date_time"]
            when = datetime.strptime(written, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC).isoformat()
            for turn in turns:
                content = " ".join(filter(None, [turn["text"], turn.get("blip_caption")]))
                about = {"entity_name": turn["speaker"], "entity_kind": "person", "layer": "context"}
                yield turn["dia_id"], about | {"content": content, "thread": session, "occurred_at": when}


def questions_of(sample: Sample) -> Iterator[tuple[str, set[str]]]:
    for item in sample["qa"]:
        evidence = set(re.findall(r"D\d+:\d+", " ".join(item.get("evidence", ()))))
        if item["category"] != 5 and evidence:
            yield item["question"], evidence


def about_strangers(sample: Sample, samples: list[Sample]) -> Iterator[str]:
    spoken = " ".join(f"{turn['entity_name']} {turn['content']}" for _, turn in turns_of(sample))
    known = set(re.findall(r"\w+", spoken))
    for other in samples:
        speakers = {other["conversation"][f"speaker_{side}"] for side in "ab"}
        for question, _ in questions_of(other):
            if (named := speakers & set(re.findall(r"\w+", question))) and not named & known:
                yield question


def measure(agent: Agent, sample: Sample, samples: list[Sample]) -> dict[str, list[float]]:
    ids = {label: agent("remember", **turn)["memory_id"] for label, turn in turns_of(sample)}
    wait_for_vectors(agent)

    def found(question: str) -> set[int]:
        return {memory["id"] for memory in agent("recall", query=question, limit=_AT)["memories"]}

    def recalls() -> list[float]:
        answers = [(found(question), evidence) for question, evidence in questions_of(sample)]
        return [fmean(ids.get(label) in answer for label in evidence) for answer, evidence in answers]

    return {
        "recall@10": recalls(),
        "asked again": recalls(),
        "silent on strangers": [not found(question) for question in about_strangers(sample, samples)],
    }


def report(name: str, figures: dict[str, list[float]]) -> None:
    shown = [f"{title} {fmean(values):.3f} (of {len(values)})" for title, values in figures.items() if values]
    print(f"{name:10}", *shown, sep="  ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="LoCoMo's JSON file")
    add_options(parser)
    options = parser.parse_args()
    samples = json.loads(options.data.read_text(encoding="utf-8"))
    total: dict[str, list[float]] = {}
    with setting(options) as admin_dsn:
        for number, sample in enumerate(samples, 1):
            with new_store(admin_dsn) as dsn, agent_on(dsn) as agent:
                figures = measure(agent, sample, samples)
            report(sample.get("sample_id", str(number)), figures)
            for title, values in figures.items():
                total.setdefault(title, []).extend(values)
    report("all", total)


if __name__ == "__main__":
    main()
