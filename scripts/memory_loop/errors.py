"""The errors that a user can cause, and the exit codes of the contract."""

FOUND_A_PROBLEM = 1


class MemoryLoopError(Exception):
    """Shown as a message, never a traceback. It names the place and the way out."""

    exit_code: int


class Refused(MemoryLoopError):
    """Bad input; nothing changed."""

    exit_code = 2


class Unfinished(MemoryLoopError):
    """Could not finish; nothing lost."""

    exit_code = 3


def describe_os_error(error: OSError) -> str:
    import errno

    remedy = {
        errno.ENOSPC: "Free some space and try again.",
        errno.EDQUOT: "Free some space and try again.",
        errno.EROFS: "Inside Claude Code's sandbox, add the folder to sandbox.filesystem.allowWrite.",
    }.get(error.errno or 0, "Check the path and its permissions, or run `memory-loop doctor`.")
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}. {remedy}"
