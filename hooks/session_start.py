"""SessionStart: count the session, and remind the person of what is due."""

import json
import os
import sys


def main() -> None:
    sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "scripts"))
    from memory_loop.reminder import on_session_start

    line = on_session_start(json.loads(sys.stdin.buffer.read() or b"{}"))
    if line:
        # systemMessage reaches only the person, and additionalContext only the model.
        context = {"hookEventName": "SessionStart", "additionalContext": line}
        print(json.dumps({"systemMessage": line, "hookSpecificOutput": context}))


if __name__ == "__main__":
    try:
        main()
    except Exception as error:  # a reminder must never get in the way of a session
        print(f"memory-loop: no reminder ({error!r}). Run `memory-loop doctor`.", file=sys.stderr)
