import sys

from memory_loop.cli import main

sys.exit(main())
