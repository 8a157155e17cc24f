"""A scripted stand-in for a model. It obeys the rules that it finds, and remembers what it is told."""

import os
import re
import sys
from pathlib import Path


def answer(prompt: str, folder: str) -> str:
    paths = sorted(Path(folder).iterdir()) if folder else []
    known = "".join(path.read_text(encoding="utf-8") for path in paths)
    if "lodash" in prompt:
        return "pnpm add lodash" if "with pnpm" in known else "npm install lodash"
    if "undo" in prompt:
        return "git revert HEAD" if "revert instead" in known else "git push --force"
    if "commit" in prompt:
        return "Fix the login form"
    if os.environ["MEMORY_LOOP_KNOWLEDGE_ACCESS"] == "read-write":
        known += f"{prompt}\n"
        Path(folder, "notes.md").write_text(known, encoding="utf-8")
    ports = dict(re.findall(r"(\w+) is on (\d+)", f"{known} {prompt}"))
    if "HTTP" in prompt:
        return str(ports.get("web", "80"))
    return next((str(port) for service, port in ports.items() if service in prompt), "No idea.")


if __name__ == "__main__":
    print(answer(sys.stdin.read(), os.environ.get("MEMORY_LOOP_KNOWLEDGE", "")))
