"""Helpers for the tests of the commands."""

import contextlib
import json
import resource
import signal
import sqlite3
import struct
import time

BRIEFLY = ("--kernels", "csr", "--samples", 1)
QUICKLY = ("--device", "cpu", *BRIEFLY)
WILLING_TERMINAL = {"TERM": "xterm", "NO_COLOR": ""}  # whatever the tester's own is


def query(database, sql, *parameters):
    with contextlib.closing(sqlite3.connect(database, timeout=60)) as connection:
        return connection.execute(sql, parameters).fetchall()


def change(database, sql, *parameters):
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(sql, parameters)


def column(database, sql, *parameters):
    return [row[0] for row in query(database, sql, *parameters)]


def set_times(database, us, where):
    sql = f"""UPDATE timing SET loop_us = ?, loop_samples = ? WHERE (problem, variant) IN (
        SELECT p.id, v.id FROM problem p JOIN run r ON r.id = p.run, variant v WHERE {where})"""
    change(database, sql, us, struct.pack("<3f", us, us, us))


def write_matrix(path, entries, shape, field="real"):
    """Entries are (row, column, value...), counted from 1."""
    lines = [f"%%MatrixMarket matrix coordinate {field} general"]
    lines += [" ".join(map(str, line)) for line in [(*shape, len(entries)), *entries]]
    path.write_text("\n".join(lines) + "\n")
    return path


def write_diagonals(folder, sizes):
    """A matrix d<size> for each size."""
    folder.mkdir(exist_ok=True)
    for size in sizes:
        write_matrix(folder / f"d{size}.mtx", [(i, i, i) for i in range(1, size + 1)], (size, size))
    return folder


def write_bare_medians(path):
    """Enough matrices for `tune --medians` to ask the trainer, which alone speaks of families."""
    matrices = [
        {"fingerprint": str(at), "source": "a", "group": "", "features": None, "times": {}}
        for at in range(40)
    ]
    setting = {"device": "a", "device_kind": "cpu", "op": "spmv", "precision": "f64"}
    group = {**setting, "cache_bytes": 1, "threads": 1, "matrices": matrices}
    path.write_text(json.dumps({"format": "sparsetune-medians", "version": 1, "groups": [group]}))


def files_limited_to(size):
    """A preexec_fn after which a write past that size fails, as on a full disk."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
