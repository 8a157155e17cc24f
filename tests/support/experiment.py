from pathlib import Path

from tests.support import json_lines, write
from tests.support.replay import shell

# Learns the prompt; answers with whatever it knows, or "nothing".
REMEMBERS = """
prompt=$(cat)
[ "$MEMORY_LOOP_KNOWLEDGE_ACCESS" = read-write ] && echo "$prompt" >> "$MEMORY_LOOP_KNOWLEDGE/notes"
cat "${MEMORY_LOOP_KNOWLEDGE:-/none}"/* 2>/dev/null || echo nothing
"""


def task(name, expected="fact", **more):
    return {"id": name, "prompt": f"fact {name}", "checks": [{"contains": expected}], **more}


def experiment(script=REMEMBERS, path="e.json", **fields):
    spec = {
        "name": "test",
        "agent": fields.get("agent") or shell(script),
        "tasks": [task("a"), task("b"), task("c", "nothing")],
        "learning": ["a"],
        "scenarios": {"exact_replay": ["a"], "related_transfer": ["b"], "negative_transfer": ["c"]},
    }
    return write(path, {**spec, **fields})


def run(cli, *arguments, **options):
    return cli("experiment", "run", "e.json", "--out", "out", *arguments, **options)


def report(cli):
    return cli.json("experiment", "report", "out")


def trials(arm=None):
    path = Path("out/trials.jsonl")
    return [each for each in (json_lines(path) if path.exists() else []) if arm in (None, each["arm"])]
