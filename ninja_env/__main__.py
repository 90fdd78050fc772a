"""``python -m ninja_env`` is the ``ninja-env`` command."""

import sys

from ninja_env.cli import main

if __name__ == "__main__":
    sys.exit(main())
