import io
import json
import os
import subprocess
import sys
from typing import NamedTuple
from unittest import mock

from memory_loop.cli import main
from tests.support import ROOT


class Result(NamedTuple):
    code: int
    out: str
    err: str


class Cli:
    """Runs `memory-loop`, in this process unless the test needs another."""

    def __call__(self, *arguments, stdin="", code=0, day=None, **variables):
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        streams = [io.TextIOWrapper(io.BytesIO(each), encoding="utf-8") for each in (data, b"", b"")]
        if day:
            variables["TUTOR_TODAY"] = str(day)
        with (
            mock.patch.dict(os.environ, {name: str(value) for name, value in variables.items()}),
            mock.patch.multiple(sys, stdin=streams[0], stdout=streams[1], stderr=streams[2]),
        ):
            actual = main([str(each) for each in arguments])
        for stream in streams[1:]:
            stream.flush()
        result = Result(actual, *(stream.buffer.getvalue().decode() for stream in streams[1:]))
        assert code is None or actual == code, result
        return result

    def json(self, *arguments, **options):
        out = self(*arguments, "--json", **options).out
        assert out.isascii()
        return json.loads(out)

    def spawn(self, *arguments, prelude="", **variables):
        program = f"import sys\n{prelude}\nfrom memory_loop.cli import main\nsys.exit(main())"
        return subprocess.Popen(
            [sys.executable, "-c", program, *map(str, arguments)],
            env={**os.environ, "PYTHONPATH": str(ROOT / "scripts"), **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def process(self, *arguments, **options):
        process = self.spawn(*arguments, **options)
        out, err = process.communicate(timeout=120)
        return Result(process.returncode, out, err)

    def add(self, item_id, ref="a note", **options):
        return self("tutor", "add", item_id, f"concept {item_id}", f"rubric {item_id}", ref, **options)

    def record(self, item_id, rating, day, *arguments, **options):
        return self("tutor", "record", item_id, rating, *arguments, day=day, **options)

    def items(self, **options):
        return {item["id"]: item for item in self.json("tutor", "list", **options)["items"]}

    def refs(self):
        return [lesson["ref"] for lesson in self.json("tutor", "sync-check")["new"]]


def start_hook(name="session_start", **variables):
    return subprocess.Popen(
        [sys.executable, "-E", "-s", "-S", ROOT / f"hooks/{name}.py"],
        env={**os.environ, **variables},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def run_hook(event, name="session_start", **variables):
    """What the hook printed, parsed, or None."""
    process = start_hook(name, **variables)
    out, _ = process.communicate(event if isinstance(event, str) else json.dumps(event))
    assert process.returncode == 0
    return json.loads(out) if out else None


def reminder(session_id="s", source="startup", **variables):
    output = run_hook({"session_id": session_id, "source": source, "cwd": os.getcwd()}, **variables)
    return output and output["systemMessage"]
