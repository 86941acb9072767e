"""Databases with times that a test chooses."""

import random
import sqlite3
import struct

VENDOR_DEFAULT = "cusparse_csr"


class SampleDb:
    """Fills the tables of a database that the program has made, after emptying them."""

    def __init__(self, path):
        self.path = path
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.execute("PRAGMA synchronous = OFF")
        for table in (
            "bad_input",
            "finalist",
            "timing",
            "problem",
            "part",
            "run",
            "matrix",
            "variant",
        ):
            self.db.execute(f"DELETE FROM {table}")
        self.runs, self.matrices, self.variants = 0, {}, {}

    def insert(self, table, **row):
        marks = ", ".join("?" * len(row))
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})"
        return self.db.execute(sql, tuple(row.values())).lastrowid

    def run(self, label="run", device="Card", commit=None, finished=True):
        """Starts a run, later than all before it."""
        self.runs += 1
        started = f"2026-01-01T{self.runs // 60:02}:{self.runs % 60:02}:00.000Z"
        uid = f"{self.runs:08x}" * 4
        self.insert(
            "run", id=self.runs, uid=uid, label=label, commit_id=commit, started=started, job="j",
            shards=1, repetition=0, samples=9, stops_early=1, device=device,
            device_kind="cpu" if device == "Processor" else "cuda", cache_bytes=50 << 20,
        )  # fmt: skip
        self.insert(
            "part", id=self.runs, uid=uid, run=self.runs, shard=0, read_gbps=3000.0,
            started=started, finished=started if finished else None,
        )  # fmt: skip
        return self

    def _matrix(self, content, nnz):
        if content not in self.matrices:
            chance = random.Random(content)
            rows = max(1, nnz // 10)
            picture = bytearray(64 * 64)
            picture[::65] = b"\xff" * 64
            for cell in chance.sample(range(64 * 64), 400):
                picture[cell] = chance.randrange(1, 256)
            self.matrices[content] = self.insert(
                "matrix", hash=f"{len(self.matrices):032x}", fingerprint="f", name=content,
                rows=rows, cols=rows, nnz=nnz, is_complex=0, row_min=4, row_max=15,
                row_stddev=10 ** chance.uniform(-1, 2),
                histogram=f"[0,0,0,{rows // 4},{rows - rows // 4}]",
                picture_rows=64, picture_cols=64, picture=bytes(picture),
            )  # fmt: skip
        return self.matrices[content]

    def _variant(self, name):
        if name not in self.variants:
            kernel = name.partition(":")[0]
            self.variants[name] = self.insert(
                "variant", name=name, kernel=kernel, format=kernel.removeprefix("cusparse_"),
                is_vendor=kernel.startswith("cusparse"), is_vendor_default=name == VENDOR_DEFAULT,
                is_selectable=1, is_deterministic=1,
            )  # fmt: skip
        return self.variants[name]

    def add(self, name, times, afresh=None, nnz=1000, precision="f64", content=None):
        """Adds a matrix to the run. `times` gives each variant microseconds, or else a status.

        `afresh` gives the variants that have another time when timed again as finalists.
        """
        problem = self.insert(
            "problem", run=self.runs, part=self.runs, matrix=self._matrix(content or name, nnz),
            name=name, source=name, op="spmv", op_args="", precision=precision, flops=2 * nnz,
            moved_bytes=14 * nnz,
        )  # fmt: skip
        timed = {}
        for variant, time in times.items():
            row = {"problem": problem, "variant": self._variant(variant)}
            if isinstance(time, str):
                self.insert("timing", **row, status=time, reason=f"it was {time} on {name}")
                continue
            timed[variant] = time
            self.insert(
                "timing", **row, status="ok", warm_us=time, cold_us=time + 4, stream_us=time + 1,
                warm_samples=struct.pack("<3f", time * 1.25, time, time * 0.75), bytes=12 * nnz,
                convert_us=0 if variant in ("csr", VENDOR_DEFAULT) else 100, error=1e-16,
            )  # fmt: skip
        roles = {
            "own": [v for v in timed if not v.startswith("cusparse") and v != "auto"],
            "vendor_best": [v for v in timed if v.startswith("cusparse")],
            "vendor_default": [v for v in timed if v == VENDOR_DEFAULT],
        }
        for role, variants in roles.items():
            if winner := min(variants, key=timed.get, default=None):
                time = (afresh or {}).get(winner, timed[winner])
                variant = self.variants[winner]
                self.insert("finalist", problem=problem, role=role, variant=variant, warm_us=time)
        return self

    def add_many(self, count, seed=1, sizes=(8, 16, 32, 64, 128)):
        """Seeded matrices of all sizes, each with 20 variants for each block size."""
        chance = random.Random(seed)
        variants = [VENDOR_DEFAULT, "cusparse_coo", "cusparse_sell"] + [
            f"{kernel}:blocksize={size},threads={threads}" if size > 8 or threads > 64 else kernel
            for kernel in ("csr", "csr5", "sellp", "coo", "dia")
            for size in sizes
            for threads in (64, 128, 256, 512)
        ]
        self.db.execute("BEGIN")
        for at in range(count):
            nnz = int(10 ** random.Random(at).uniform(3, 8))
            least_us = 2 + nnz / 250_000
            times = {
                variant: "skipped"
                if variant.startswith("dia") and at % 4
                else least_us * chance.uniform(1, 2 if variant.startswith("cusparse") else 6)
                for variant in variants
            }
            self.add(f"matrix_{at}", times, nnz=nnz)
        self.db.execute("COMMIT")
        return self
