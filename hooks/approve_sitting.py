"""PreToolUse, during the tutor skill: approve the commands of a sitting, and nothing else.

Any other command gets no decision, so Claude Code asks as usual. Any Python must be able to read this
file, so that an old one does no harm.
"""

import json
import re
import sys

OLDEST_PYTHON = (3, 9)
SUBCOMMANDS = ("start", "record", "add", "veto", "relink", "edit", "suspend", "archive")

# Words that the shell passes on as they are: plain, single-quoted, or double-quoted with nothing to expand.
_WORD = r"""(?:[\w@%+=:,./~-]|\\'|'[^']*'|"[^"$`\\!]*")+"""
# A quoted heredoc expands nothing. Its body may hold no line that would end it early.
_HEREDOC = r" *<<'EOF'\n(?:(?!EOF)[^\n]*\n)*EOF"
_COMMAND = "memory-loop tutor (?:" + "|".join(SUBCOMMANDS) + ")(?: +" + _WORD + ")*(?:" + _HEREDOC + r")?\n?"


def is_part_of_a_sitting(command):
    # type: (str) -> bool
    has_control_characters = re.search(r"[\x00-\x08\x0b-\x1f\x7f]", command)
    return not has_control_characters and re.fullmatch(_COMMAND, command) is not None


def main():
    # type: () -> None
    try:
        event = json.loads(sys.stdin.buffer.read())
        call = event["tool_input"]
        approved = event["tool_name"] == "Bash" and is_part_of_a_sitting(call["command"])
    except (ValueError, LookupError, TypeError):
        return
    if approved and not call.get("dangerouslyDisableSandbox"):
        decision = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "allow",
            "permissionDecisionReason": "A command of the memory-loop tutor",
        }
        print(json.dumps({"hookSpecificOutput": decision}))


if __name__ == "__main__":
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(1)  # hooks/run then tries the next
    main()
