"""The errors that end a command, with their exit codes, and those that end only one run or check."""

from __future__ import annotations

from memory_loop.core.language import Words, tr

FOUND_A_PROBLEM = 1


class MemoryLoopError(Exception):
    """An error that ends a command with a message, never a traceback. It names the place and the way out."""

    exit_code: int


class Refused(MemoryLoopError):
    """Bad input; nothing changed."""

    exit_code = 2


class Unfinished(MemoryLoopError):
    """Could not finish; nothing lost."""

    exit_code = 3


def cause_of(error: OSError) -> str:
    """What went wrong, in the system's own words. Python has only English, so common ones are translated."""
    import errno

    english = error.strerror or str(error)
    korean = {
        errno.ENOENT: "파일이나 폴더가 없습니다",
        errno.EACCES: "권한이 없습니다",
        errno.EPERM: "허용되지 않는 작업입니다",
        errno.EISDIR: "파일이 아니라 폴더입니다",
        errno.ENOTDIR: "폴더가 아닙니다",
        errno.ENOSPC: "디스크에 남은 공간이 없습니다",
        errno.EDQUOT: "디스크 할당량을 초과했습니다",
        errno.EROFS: "읽기 전용 파일 시스템입니다",
    }
    return tr(english, korean.get(error.errno or 0, english))


def describe_os_error(error: OSError) -> str:
    import errno

    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        remedy = tr("Free some space and try again.", "공간을 확보한 뒤 다시 시도하세요.")
    elif error.errno == errno.EROFS:
        remedy = tr(
            "Inside Claude Code's sandbox, add the folder to sandbox.filesystem.allowWrite.",
            "Claude Code 샌드박스 안이라면 이 폴더를 sandbox.filesystem.allowWrite에 추가하세요.",
        )
    else:
        remedy = tr(
            "Check the path and its permissions, or run `memory-loop doctor`.",
            "경로와 권한을 확인하거나 `memory-loop doctor`를 실행하세요.",
        )
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{cause_of(error)}. {remedy}"


class CheckError(Exception):
    """The check could not be carried out: neither a pass nor a failure. `cause` is a fixed word."""

    def __init__(self, words: Words, cause: str = "check") -> None:
        super().__init__(words.english)
        self.words = words
        self.cause = cause


class AgentError(Exception):
    """A run went wrong: neither a pass nor a failure. `cause` is a fixed word, fit for the event log."""

    def __init__(self, cause: str, words: Words) -> None:
        super().__init__(words.english)
        self.cause = cause
        self.words = words

    def __str__(self) -> str:
        return str(self.words)
