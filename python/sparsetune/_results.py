"""Reads a results database."""

import errno
import fcntl
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

BUSY_TIMEOUT_S = 60


def _check_access(path: Path) -> None:
    """SQLite would not say why it cannot open or lock a file."""
    with path.open("rb") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, 1)  # a byte that SQLite never locks
        except OSError as error:
            if error.errno in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
                raise OSError(
                    f"{path}: its file system has no working locks; Lustre needs the mount option "
                    "flock, and NFS its lock service; or copy it to a local disk"
                ) from None


def results(
    db: str | os.PathLike[str] = "sparsetune.db", view: str = "timings"
) -> list[dict[str, Any]]:
    """The rows of one of a database's views, each a dict, as `pandas.DataFrame` takes them.

    If the last writer died in a transaction, this rolls it back, which needs write access.
    """
    path = Path(db)
    _check_access(path)
    # Only a writer can roll back what a dead one left. A protected file still opens, to be read.
    uri = f"{path.resolve().as_uri()}?mode=rw"
    with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT_S)) as connection:
        connection.text_factory = os.fsdecode  # matrices are named after files
        try:
            listed = connection.execute("SELECT name FROM sqlite_master WHERE type = 'view'")
            views = sorted(name for (name,) in listed)
            if "timings" not in views:
                raise ValueError(f"{path}: not a sparsetune database")
            if view not in views:
                raise ValueError(f"{path}: no view {view!r}; there are: {', '.join(views)}")
            rows = connection.execute('SELECT * FROM "{}"'.format(view.replace('"', '""')))
            columns = [column[0] for column in rows.description]
            return [dict(zip(columns, row, strict=True)) for row in rows]
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname == "SQLITE_READONLY_ROLLBACK":
                raise OSError(
                    f"{path}: its writer died, and undoing that needs write access; "
                    f"copy it and {path.name}-journal to a folder of your own"
                ) from None
            raise OSError(f"{path}: {error}") from None
        except sqlite3.DatabaseError as error:
            raise ValueError(f"{path}: {error}") from None
