"""A job object of Windows: it holds a program with all its descendants, and ends them if its owner dies."""

from __future__ import annotations

import ctypes
import subprocess
import sys
import time
from ctypes import wintypes

assert sys.platform == "win32"

CREATE_SUSPENDED = 0x4

_ACCOUNTING, _EXTENDED_LIMITS = 1, 9
_KILL_ON_CLOSE = 0x2000
_SET_QUOTA, _TERMINATE, _SUSPEND_RESUME = 0x100, 0x1, 0x800

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION"""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("priorities", wintypes.DWORD * 2),
        ("transfers", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class _Accounting(ctypes.Structure):
    """JOBOBJECT_BASIC_ACCOUNTING_INFORMATION"""

    _fields_ = (
        ("times", ctypes.c_int64 * 4),
        ("page_faults", wintypes.DWORD),
        ("started", wintypes.DWORD),
        ("active", wintypes.DWORD),
        ("ended", wintypes.DWORD),
    )


class Job:
    def __enter__(self) -> Job:
        self._handle = wintypes.HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
        self._set_limits(_KILL_ON_CLOSE)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:  # what has not been killed by now is meant to go on
            self._set_limits(0)
        _kernel.CloseHandle(self._handle)

    def adopt(self, suspended: subprocess.Popen[bytes]) -> None:
        """Take in a program that was created suspended, so that no child can slip out, and let it run."""
        rights = _SET_QUOTA | _TERMINATE | _SUSPEND_RESUME
        process = wintypes.HANDLE(_kernel.OpenProcess(rights, False, suspended.pid))
        try:
            _checked(_kernel.AssignProcessToJobObject(self._handle, process))
            ctypes.WinDLL("ntdll").NtResumeProcess(process)
        except OSError:
            suspended.kill()
            raise
        finally:
            _kernel.CloseHandle(process)

    def kill(self, seconds: float) -> None:
        """End every process, and wait up to `seconds`: a folder cannot be removed while one is in it."""
        _kernel.TerminateJobObject(self._handle, 1)
        deadline = time.monotonic() + seconds
        while self._active_processes() and time.monotonic() < deadline:
            time.sleep(0.01)

    def _active_processes(self) -> int:
        accounting = _Accounting()
        _kernel.QueryInformationJobObject(
            self._handle, _ACCOUNTING, ctypes.byref(accounting), ctypes.sizeof(accounting), None
        )
        return int(accounting.active)

    def _set_limits(self, flags: int) -> None:
        limits = _JobLimits(flags=flags)
        size = ctypes.sizeof(limits)
        _checked(_kernel.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, ctypes.byref(limits), size))


def _checked(result: int) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
