#!/usr/bin/env python3
"""Prints a list file for training: @training, a folder's matrices, and some of those grown."""

import argparse
import random
from pathlib import Path


def print_list(folder: Path, grown: int) -> None:
    chance = random.Random(1)
    files = sorted(folder.rglob("[!.]*.mtx*"))
    print("@training", folder, sep="\n")
    for path in chance.sample(files, min(grown, len(files))):
        thousands = round(1000 * 40 ** chance.random())
        print(f"gen:grow,nnz={thousands}k,coupling={chance.uniform(0, 0.05):.3f},file={path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    how_many = "how many of its .mtx files to grow to between 1M and 40M entries (default 60)"
    parser.add_argument("grown", type=int, nargs="?", default=60, help=how_many)
    given = parser.parse_args()
    if not given.folder.is_dir():
        parser.error(f"{given.folder} is not a folder")
    if given.grown < 0:
        parser.error(f"cannot grow {given.grown} matrices")
    print_list(given.folder.resolve(), given.grown)


if __name__ == "__main__":
    main()
