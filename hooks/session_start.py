"""SessionStart: count the session, and remind the person of what is due.

Any Python must be able to read this file, so that an old one does no harm.
"""

import json
import os
import sys

OLDEST_PYTHON = (3, 9)


def main():
    # type: () -> None
    sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "scripts"))
    from memory_loop.reminder import on_session_start

    line = on_session_start(json.loads(sys.stdin.buffer.read() or b"{}"))
    if line:
        # systemMessage reaches only the person, and additionalContext only the model.
        context = {"hookEventName": "SessionStart", "additionalContext": line}
        print(json.dumps({"systemMessage": line, "hookSpecificOutput": context}))


if __name__ == "__main__":
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(1)  # hooks/run then tries the next
    try:
        main()
    except Exception as error:  # a reminder must never get in the way of a session
        sys.stderr.write("memory-loop: no reminder (" + repr(error) + "). Run `memory-loop doctor`.\n")
