"""Results, as the report sees them. Times are microseconds."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from statistics import geometric_mean
from typing import NamedTuple

from plots.cases import SELECTOR, VENDOR, Case, Metric, fastest, fastest_for_ratio, libraries_of
from plots.speedups import Speedup, speedup
from plots.tables import count_of

IMPORTED = "imported"  # the operation of Google Benchmark's runs
ASSEMBLY = "assembly"  # the operation where a launch per front takes the vendor's place
OP_TITLES = {
    "spmv": "SpMV",
    "spmm": "SpMM",
    "sddmm": "SDDMM",
    "sptrsv": "SpTRSV",
    "ilu0": "ILU(0)",
    "ic0": "IC(0)",
    "spgemm": "SpGEMM",
    IMPORTED: "imported benchmarks",
}
RANDOM_SUFFIX = "+random"  # of the name of a matrix whose values were replaced
PLAIN_CSR = "csr"  # the baseline where there is no vendor


class InputError(Exception):
    """The request or the database is at fault."""


def geomean(values: Iterable[float | None]) -> float | None:
    """The geometric mean of the values that are known."""
    known = [value for value in values if value]
    return geometric_mean(known) if known else None


def ratio(above: float | None, below: float | None) -> float | None:
    return above / below if above and below else None


def percent(share: float | None) -> float | None:
    return None if share is None else 100 * share


def facts_of(metric: Metric, library: str = "") -> dict[str, str]:
    return {"Timed by": metric.title} | ({"Vendor library": library} if library else {})


class Run(NamedTuple):
    run: str
    label: str
    commit_id: str | None
    started: str
    finished: str | None
    device: str
    device_kind: str
    threads: int | None
    cache_bytes: int | None
    read_gbps: float | None
    cache_gbps: float | None
    samples: int
    stops_early: int
    driver: str | None
    runtime: str | None
    vendor_library: str | None
    version: str | None
    compiler: str | None
    build_type: str | None
    command: str | None
    plugins: str | None
    matrix_values: str | None

    @property
    def title(self) -> str:
        commit = (self.commit_id or "")[:8]
        if self.label and commit:
            return f"{self.label} ({commit})"
        return self.label or commit or f"run {self.run[:8]}"

    @property
    def started_text(self) -> str:
        """To the second."""
        return self.started[:19].replace("T", " ")


class Matrix(NamedTuple):
    fingerprint: str
    rows: int
    cols: int
    nnz: int
    row_min: int
    row_max: int
    row_mean: float
    row_stddev: float
    histogram: str
    picture_rows: int
    picture_cols: int
    picture: bytes


class Final(NamedTuple):
    """The winners of one run, timed afresh."""

    own: Case | None
    vendor_best: Case | None
    vendor_default: Case | None


@dataclass
class Problem:
    key: str  # the matrix's id; the name for an operation without a matrix
    name: str
    matrix: Matrix | None
    flops: int | None
    moved_bytes: int | None
    cases: dict[str, Case]  # the newest of each variant
    runs: list[str] = field(default_factory=list)  # all that met it
    finals: dict[str, Final] = field(default_factory=dict)  # by run
    disturbances: dict[str, str] = field(default_factory=dict)  # by run
    metric: Metric = Metric.WARM  # of all its cases

    def go_by(self, metric: Metric) -> None:
        self.metric = metric
        self.cases = {variant: case.by(metric) for variant, case in self.cases.items()}

    @property
    def nnz(self) -> int | None:
        return self.matrix.nnz if self.matrix else None

    @cached_property
    def disturbance(self) -> str | None:
        """Of the runs that its results are from."""
        causes = {self.disturbances.get(case.run) for case in self.cases.values()}
        return "; ".join(sorted(filter(None, causes))) or None

    @cached_property
    def best_of(self) -> dict[str, Case]:
        """The fastest case of each family, with the soundest times that it has."""
        families = defaultdict(list)
        for case in self.cases.values():
            if case.time_us and case.kernel != SELECTOR and case.is_capturable:
                families[case.family].append(case)
        return {
            family: best
            for family, cases in families.items()
            if (best := fastest_for_ratio(cases) or fastest(cases))
        }

    @cached_property
    def best(self) -> Case | None:
        return fastest(self.best_of.values())

    def _winner(self, role: str, cases: list[Case]) -> Case | None:
        """Who had the role in the leader's run, unless a newer result replaced that variant."""
        leader = fastest_for_ratio(cases)
        named: Case | None = getattr(self.finals.get(leader.run), role, None) if leader else None
        case = self.cases.get(named.variant) if named else None
        return case.for_ratio if named and case and case.run == named.run else leader

    @cached_property
    def own(self) -> Case | None:
        ours = [case for case in self.cases.values() if case.is_rival and not case.is_vendor]
        return self._winner("own", ours)

    @cached_property
    def vendor_best(self) -> Case | None:
        return self._winner("vendor_best", [c for c in self.cases.values() if c.is_vendor])

    @cached_property
    def vendor_default(self) -> Case | None:
        return fastest_for_ratio(case for case in self.cases.values() if case.is_vendor_default)

    @cached_property
    def plain_csr(self) -> Case | None:
        return self.cases[PLAIN_CSR].for_ratio if PLAIN_CSR in self.cases else None

    def speedup_over(self, baseline: Case | None, metric: Metric | None = None) -> Speedup | None:
        if not self.own or not baseline:
            return None
        metric = self.metric if metric is None else metric
        return speedup(self.own.by(metric), baseline.by(metric))

    def gflops(self, case: Case | None) -> float | None:
        return ratio(self.flops, case.time_us * 1e3) if case else None

    def gbps(self, time_us: float | None) -> float | None:
        return ratio(self.moved_bytes, time_us * 1e3) if time_us else None


class Setting(NamedTuple):
    """Times are comparable only within one of these."""

    device: str
    op: str
    op_args: str
    precision: str
    threads: int | None  # only on a CPU
    values: str  # "true", "random", or the type that they were rounded to

    @property
    def hardware(self) -> str:
        threads = f" with {count_of(self.threads, 'thread', 'threads')}" if self.threads else ""
        return self.device + threads

    @property
    def task(self) -> str:
        op = OP_TITLES.get(self.op, self.op)
        kinds = {"true": "", "random": "random values"}
        values = kinds.get(self.values, f"values rounded to {self.values}")
        return ", ".join(part for part in (op, self.op_args, self.precision, values) if part)

    @property
    def title(self) -> str:
        return f"{self.hardware}: {self.task}"


@dataclass
class Group:
    """The problems of one setting that go by the same kind of time."""

    setting: Setting
    runs: list[Run]  # oldest first
    problems: list[Problem]
    metric: Metric
    has_other_threads: bool = False  # its CPU is also in the report with another count
    is_remainder: bool = False  # the setting's other problems have loop times

    @property
    def title(self) -> str:
        return self.setting.title + (", without loop times" if self.is_remainder else "")

    @property
    def threads_in_files(self) -> str:
        """Names of files have the thread count only where there are several."""
        threads = self.setting.threads
        return count_of(threads, "thread", "threads") if threads and self.has_other_threads else ""

    @property
    def facts(self) -> dict[str, str]:
        """What a table of its times must say, wherever it goes."""
        return facts_of(self.metric, self.library)

    @property
    def is_imported(self) -> bool:
        return self.setting.op == IMPORTED

    @property
    def is_assembly(self) -> bool:
        return self.setting.op == ASSEMBLY

    @property
    def has_baseline(self) -> bool:
        """Neither a vendor nor plain CSR factorises by sweeps."""
        return not self.setting.op_args.startswith("sweeps=")

    @property
    def is_vector(self) -> bool:
        return self.setting.op_args.startswith("length=")

    @property
    def is_solve(self) -> bool:
        return self.setting.op == "solve"

    @property
    def is_studied(self) -> bool:
        """Whether it is shown together with its like, and has no section of its own."""
        return self.is_vector or self.is_solve

    @cached_property
    def has_vendor(self) -> bool:
        return any(problem.vendor_best for problem in self.problems)

    @cached_property
    def families(self) -> list[str]:
        found = {family for problem in self.problems for family in problem.best_of}
        return sorted(found, key=lambda family: (family == VENDOR, family))

    @cached_property
    def library(self) -> str:
        """With its version; empty if none is known or was timed."""
        timed = (case for p in self.problems for case in (p.vendor_best, p.vendor_default))
        return "" if self.is_assembly else libraries_of(timed)

    @property
    def vendor_name(self) -> str:
        return self.library or "the vendor"

    def name_of(self, family: str) -> str:
        """As a legend gives it."""
        return self.vendor_name.removeprefix("the ") if family == VENDOR else family

    @property
    def rival_name(self) -> str:
        if self.is_assembly:
            return "a launch per front"
        return f"{self.vendor_name}'s best" if self.has_vendor else "plain CSR"

    @property
    def untuned_name(self) -> str:
        if self.is_assembly:
            return "an untuned launch per front"
        return f"{self.vendor_name}'s default" if self.has_vendor else "plain CSR"

    def rival(self, problem: Problem) -> Case | None:
        """What the headline compares with."""
        return problem.vendor_best if self.has_vendor else problem.plain_csr

    def untuned(self, problem: Problem) -> Case | None:
        """What a user gets without choosing."""
        return problem.vendor_default if self.has_vendor else problem.plain_csr

    def speedup(self, problem: Problem, metric: Metric | None = None) -> Speedup | None:
        return problem.speedup_over(self.rival(problem), metric)

    def calls_to_repay(self, problem: Problem, case: Case | None) -> float | None:
        """The calls after which converting beats the untuned choice; None if none do."""
        untuned = self.untuned(problem)
        if not case or not untuned or case.convert_us is None or case.time_us >= untuned.time_us:
            return None
        extra_us = case.convert_us - (untuned.convert_us or 0)
        return max(1.0, extra_us / (untuned.time_us - case.time_us))

    @property
    def read_gbps(self) -> float | None:
        return next((run.read_gbps for run in reversed(self.runs) if run.read_gbps), None)

    @property
    def cache_gbps(self) -> float | None:
        return next((run.cache_gbps for run in reversed(self.runs) if run.cache_gbps), None)

    @property
    def cache_bytes(self) -> int | None:
        return self.runs[-1].cache_bytes


@dataclass
class Results:
    runs: list[Run]  # oldest first
    groups: list[Group]  # the most telling first
    bad_inputs: list[tuple[str, str, str]]  # the run's title, the source and the reason
