"""A session that is played to the guards' hook, and written down for the audit as well."""

import itertools
import json
import os
import subprocess
from pathlib import Path

from memory_loop.guard.hook import on_event
from tests.support import BASH, ON_WINDOWS, ROOT
from tests.support.sessions import REFUSAL, Log, watch

_numbers = itertools.count(1)


def guard(cli, *monitors, mode="block"):
    watch(cli, *monitors)
    cli("guard", "on", *(monitor["id"] for monitor in monitors), "--mode", mode)


def decision(output):
    return output.get("decision") or output.get("hookSpecificOutput", {}).get("permissionDecision")


def told(output):
    """All that the model is told."""
    details = output.get("hookSpecificOutput", {})
    return output.get("reason") or details.get("additionalContext") or details.get("permissionDecisionReason")


def through_the_shell(event, root=ROOT, **variables):
    """Run the event's command in hooks.json, as Claude Code does."""
    hooks = json.loads((ROOT / "hooks/hooks.json").read_bytes())["hooks"]
    done = subprocess.run(
        [
            BASH if ON_WINDOWS else "/bin/sh",
            "-c",
            hooks[event["hook_event_name"]][0]["hooks"][-1]["command"],
        ],
        input=json.dumps(event).encode(),
        env={**os.environ, "CLAUDE_PLUGIN_ROOT": Path(root).as_posix(), **variables},
        capture_output=True,
        check=True,
    )
    return json.loads(done.stdout or "{}")


class Live:
    def __init__(self, source="startup", send=on_event, cwd=None, name=None):
        self.log, self._send = Log(name or f"live-{next(_numbers)}", cwd), send
        self.turn = ""
        if source:
            self.event("SessionStart", source=source)

    def event(self, name, **fields):
        common = {"session_id": self.log.name, "cwd": self.log.cwd, "prompt_id": self.turn}
        return self._send({"hook_event_name": name, **common, **fields})

    def prompt(self, text="Go on.", *, mid_turn=False):
        if mid_turn:
            self.log.row("attachment", attachment={"type": "queued_command", "prompt": text})
        else:
            self.turn = f"turn-{next(_numbers)}"
            self.log.prompt(text)
        self.event("UserPromptSubmit", prompt=text)
        return self

    def begin(self, tool, agent="", **given):
        """The call's fields, and what the hook answered before it."""
        call = {
            "tool_name": tool,
            "tool_input": given,
            "tool_use_id": f"toolu_l{next(_numbers)}",
            "agent_id": agent,
        }
        return call, self.event("PreToolUse", **call)

    def end(self, call, error=None, **response):
        if error:
            return self.event("PostToolUseFailure", **call, error=error)
        return self.event("PostToolUse", **call, tool_response=response)

    def call(self, tool, fate="ok", agent="", **given):
        """Make a call, which then is `ok`, `fails` or is `refused`. Gives the hook's answer before it."""
        call, output = self.begin(tool, agent, **given)
        error = {"ok": None, "fails": "Exit code 1", "refused": REFUSAL}[fate]
        if decision(output) == "deny":
            error = f"PreToolUse:{tool} hook error: {told(output)}"
        elif fate != "refused":
            self.end(call, error, stdout="ok")
        self.log.call(tool, error, call["tool_use_id"], **given)
        return output

    def bash(self, command, fate="ok", agent=""):
        return self.call("Bash", fate, agent, command=command)

    def edit(self, path="src/a.py", line="a = 1", fate="ok", agent=""):
        path = Path(self.log.cwd, path).as_posix()
        return self.call("Edit", fate, agent, file_path=path, old_string="old", new_string=line)

    def stop(self, **fields):
        self.log.says()
        return self.event("Stop", **fields)

    def blocks(self, command="git commit -m x", **options):
        return decision(self.bash(command, **options)) == "deny"
