"""The `sparsetune` command of a wheel, which holds the program in the package's own folder."""

import os
import signal
import sys
from pathlib import Path

from ._library import package_folders

EXIT_MACHINE = 3


def main() -> int:
    """Becomes the program, and so returns only if that cannot be run."""
    programs = [folder / "bin/sparsetune" for folder in package_folders()]
    program = next(filter(Path.exists, programs), programs[0])
    # `report` and `tune` need what was installed with the wheel, on PATH or not.
    if not os.environ.get("SPARSETUNE_PYTHON"):
        os.environ["SPARSETUNE_PYTHON"] = sys.executable
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.execv(program, [str(program), *sys.argv[1:]])
    except OSError as error:
        print(f"sparsetune: cannot run {program}: {error.strerror}", file=sys.stderr)
        return EXIT_MACHINE


if __name__ == "__main__":
    sys.exit(main())
