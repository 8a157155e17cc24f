"""Edits the user's config file, keeping every other key: another plugin shares it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from memory_loop.core.config import read_config_file, user_config_path
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.storage import files
from memory_loop.storage.locks import locked


@contextmanager
def editing() -> Iterator[dict[str, Any]]:
    """Yield the config to be edited, and then save it. Raise ValueError inside to refuse a damaged key."""
    path = user_config_path()
    with locked(Path(os.path.dirname(path), ".memory-loop.lock")):
        try:
            document = read_config_file(path)
            yield document
        except ValueError as error:
            raise Refused(
                tr(
                    f"{path} cannot be updated: {error}. Correct it first.",
                    f"{path} 파일을 고칠 수 없습니다: {error}. 먼저 바로잡으세요.",
                )
            ) from None
        mode = os.stat(path).st_mode & 0o777 if os.path.exists(path) else files.PRIVATE_FILE
        text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
        files.replace(path, text.encode(errors="backslashreplace"), mode)
