"""Agents that obey what they are given, and ways to read the ledger."""

import json
import shlex
import subprocess

from tests.support import needs_posix
from tests.support.replay import accept

COSTS_A_DOLLAR = """echo '{"type": "usage", "cost_usd": 1}' >> "$MEMORY_LOOP_TRACE"; """


def knows(*phrases):
    """A script that passes if any of these is in its rules."""
    return f'grep -qiE {shlex.quote("|".join(phrases))} "$MEMORY_LOOP_KNOWLEDGE"/* && echo pnpm || echo npm'


def answers_as(model_file):
    line = json.dumps({"type": "usage", "model": "%s"})
    return f"""printf '{line}\\n' "$(cat {model_file})" >> "$MEMORY_LOOP_TRACE"; """


def correct(cli, case_id, lesson, script="echo pnpm", **fields):
    accept(cli, case_id, script, **({"lesson": lesson} if lesson else {}), **fields)


def rows(cli, *arguments, **options):
    return cli.json("status", *arguments, **options)["lessons"]


def steps(cli, **options):
    return [row["next_step"] for row in rows(cli, **options)]


def ablate(cli, *arguments, **options):
    return cli.json("experiment", "ablate", *arguments, **options)["ablations"]


def lines(path):
    return len(path.read_bytes().splitlines())


def printed_commands(text):
    return [line.partition("→ ")[2] for line in text.splitlines() if "→ " in line]


def follow(cli, command, **options):
    """Run a command as it was printed."""
    program, *arguments = shlex.split(command)
    if program == "memory-loop":
        return cli(*arguments, **{"code": None, **options})
    needs_posix()
    return subprocess.run(command, shell=True, check=True, stdin=subprocess.DEVNULL)
