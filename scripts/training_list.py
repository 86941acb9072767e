#!/usr/bin/env python3
"""Prints a list file for training: @training, a folder's matrices, and some of those grown large.

Usage: scripts/training_list.py FOLDER [GROWN] > training.txt
GROWN (default 60) of its .mtx files, compressed or not, are grown to between 1M and 40M entries.
"""

import random
import sys
from pathlib import Path


def main(folder: Path, grown: int) -> None:
    chance = random.Random(1)
    files = sorted(folder.rglob("[!.]*.mtx*"))
    print("@training", folder, sep="\n")
    for path in chance.sample(files, min(grown, len(files))):
        thousands = round(1000 * 40 ** chance.random())
        print(f"gen:grow,nnz={thousands}k,coupling={chance.uniform(0, 0.05):.3f},file={path}")


if __name__ == "__main__":
    given = [*sys.argv[1:], "60"]
    if len(given) not in (2, 3) or not Path(given[0]).is_dir() or not given[1].isdigit():
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    main(Path(given[0]).resolve(), int(given[1]))
