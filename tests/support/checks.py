"""Transcripts made by hand, and a run that has canned scripts and a canned judge."""

from memory_loop.checks.check import Check
from memory_loop.claude_code.tools import call_step
from memory_loop.transcripts.steps import Ending, Kind, Step, Transcript

PROJECT = "/home/me/app"
PROMPT = Step(Kind.PROMPT, "Go on.")
INTERRUPTION = Step(Kind.INTERRUPTION)


def bash(command):
    return call_step("Bash", {"command": command}, PROJECT)


def edit(path, new="x", old=""):
    return call_step("Edit", {"file_path": path, "old_string": old, "new_string": new}, PROJECT)


def read(path):
    return call_step("Read", {"file_path": path}, PROJECT)


def say(text):
    return Step(Kind.MESSAGE, text)


def refused(step):
    return step._replace(ending=Ending.REFUSED)


def transcript(*steps, **fields):
    """A bare string is a shell command."""
    steps = tuple(bash(step) if isinstance(step, str) else step for step in steps)
    return Transcript(steps, **{"folder": PROJECT, **fields})


class CannedRun:
    def __init__(self, transcript, timeout=10, **impure):
        self.transcript, self.timeout = transcript, timeout
        vars(self).update(impure)

    def heed_stop(self):
        pass


def finding(name, value, *steps, **fields):
    return Check(name, value).evaluate(CannedRun(transcript(*steps, **fields)))


def holds(name, value, *steps, **fields):
    return finding(name, value, *steps, **fields).holds
