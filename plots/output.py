"""Puts a report's files in place. A failure leaves the earlier report, and others' files, alone."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

PAGE = "index.html"
# How a page names the files that belong to it.
LINK = re.compile(rb'<a download href="((?:figures|tables)/[a-z0-9-]+\.[a-z]+)"')


def publish(folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes files by their relative names, and removes those that only the earlier page had."""
    page = folder / PAGE
    earlier = (
        {link.decode() for link in LINK.findall(page.read_bytes())} if page.exists() else set()
    )
    with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as scratch:
        staged = {name: Path(scratch, str(at)) for at, name in enumerate(files)}
        for name, path in staged.items():
            (folder / name).parent.mkdir(exist_ok=True)
            path.write_bytes(files[name])
        for name in sorted(staged, key=lambda name: name == PAGE):
            staged[name].replace(folder / name)
    for name in earlier - set(files):
        (folder / name).unlink(missing_ok=True)
