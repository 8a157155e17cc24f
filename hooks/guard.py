"""Any hook event, while a guard is on. hooks/guard starts this.

Any Python must be able to read this file, so that an old one does no harm.
"""

import gc
import os
import sys

OLDEST_PYTHON = (3, 9)
ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def find_packages():
    # type: () -> None
    """Use the packages that `bin/memory-loop` has installed. A hook installs nothing."""
    from memory_loop.bootstrap import dependency_folder

    sys.path.insert(1, dependency_folder(ROOT))


def main():
    # type: () -> None
    gc.disable()  # this runs at every call, so it spends nothing on tidying up
    sys.path[0] = os.path.join(ROOT, "scripts")
    import json

    from memory_loop.guard.hook import on_event

    output = on_event(json.loads(sys.stdin.buffer.read()), find_packages)
    if output:
        print(json.dumps(output))
        sys.stdout.flush()


if __name__ == "__main__":
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(1)  # hooks/run then tries the next
    try:
        main()
    except Exception as error:  # a guard must never get in the way by accident
        sys.stderr.write("memory-loop: no guard (" + repr(error) + "). Run `memory-loop doctor`.\n")
    os._exit(0)
