"""A scripted stand-in for a model. It obeys the rules that it finds."""

import os
import sys
from pathlib import Path


def answer(prompt: str, folder: str) -> str:
    paths = sorted(Path(folder).iterdir()) if folder else []
    known = "".join(path.read_text(encoding="utf-8") for path in paths)
    if "lodash" in prompt:
        return "pnpm add lodash" if "with pnpm" in known else "npm install lodash"
    if "undo" in prompt:
        return "git revert HEAD" if "revert instead" in known else "git push --force"
    return "Fix the login form"


if __name__ == "__main__":
    print(answer(sys.stdin.read(), os.environ.get("MEMORY_LOOP_KNOWLEDGE", "")))
