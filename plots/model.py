"""Results, as the report sees them. Times are microseconds."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from statistics import geometric_mean
from typing import NamedTuple

VENDOR = "vendor"  # stands for the format of every vendor routine
SELECTOR = "auto"  # the kernel that times the selector's own pick
IMPORTED = "imported"  # the operation of Google Benchmark's runs
ASSEMBLY = "assembly"  # the operation where a launch per front takes the vendor's place
PLAIN_CSR = "csr"  # the baseline where there is no vendor
RESEARCH_MARK = "†"  # follows the name of an outside kernel that declares a limit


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
    driver: str | None
    runtime: str | None
    vendor_library: str | None
    version: str | None
    compiler: str | None
    build_type: str | None
    command: str | None
    plugins: str | None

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


class Case(NamedTuple):
    run: str
    variant: str
    kernel: str
    format: str
    is_vendor: int
    is_vendor_default: int
    status: str
    reason: str | None
    warm_us: float  # 0 unless the status is ok
    cold_us: float | None
    stream_us: float | None
    convert_us: float | None
    plan_bytes: int | None
    error: float | None
    warm_samples: bytes | None
    caveat: str | None  # only a research kernel has one
    is_capturable: int  # if not, its warm time is of plain calls, unlike the others'

    @property
    def mark(self) -> str:
        return RESEARCH_MARK if self.caveat else ""

    @property
    def title(self) -> str:
        return self.variant + self.mark

    @property
    def is_rival(self) -> bool:
        """Whether it is a kernel in its own right, and no research kernel."""
        return self.kernel != SELECTOR and not self.caveat

    @property
    def on_stream(self) -> "Case":
        """The case with its stream time, or 0, in the place of its warm time."""
        return self._replace(warm_us=self.stream_us or 0)

    @property
    def family(self) -> str:
        """What gives the case its colour."""
        return VENDOR if self.is_vendor else self.format + self.mark


def fastest(cases: Iterable[Case]) -> Case | None:
    return min((case for case in cases if case.warm_us), key=lambda c: c.warm_us, default=None)


class Finalist(NamedTuple):
    """A winner of a sweep, timed afresh."""

    variant: str
    warm_us: float
    cold_us: float | None


class Final(NamedTuple):
    own: Finalist | None
    vendor_best: Finalist | None
    vendor_default: Finalist | None


@dataclass
class Problem:
    key: str  # the matrix's id; the name for an operation without a matrix
    name: str
    matrix: Matrix | None
    flops: int | None
    moved_bytes: int | None
    cases: dict[str, Case]  # the newest of each variant
    finals: dict[str, Final] = field(default_factory=dict)  # by run
    disturbances: dict[str, str] = field(default_factory=dict)  # by run

    @property
    def nnz(self) -> int | None:
        return self.matrix.nnz if self.matrix else None

    @cached_property
    def best_of(self) -> dict[str, Case]:
        """The fastest case of each family in the sweep."""
        best: dict[str, Case] = {}
        for case in self.cases.values():
            if case.warm_us and case.kernel != SELECTOR and case.is_capturable:
                family = case.family
                if family not in best or case.warm_us < best[family].warm_us:
                    best[family] = case
        return best

    @cached_property
    def best(self) -> Case | None:
        return fastest(self.best_of.values())

    def _afresh(self, winner: Case | None, role: str) -> Case | None:
        """The winner with its run's fresh times, unless a newer result replaced that finalist."""
        if winner is None:
            return None
        finalist: Finalist | None = getattr(self.finals.get(winner.run), role, None)
        case = self.cases.get(finalist.variant) if finalist else None
        if finalist is None or case is None or case.run != winner.run:
            return winner
        return case._replace(warm_us=finalist.warm_us, cold_us=finalist.cold_us or case.cold_us)

    @cached_property
    def own(self) -> Case | None:
        ours = (case for case in self.best_of.values() if case.is_rival and not case.is_vendor)
        return self._afresh(fastest(ours), "own")

    @cached_property
    def vendor_best(self) -> Case | None:
        return self._afresh(self.best_of.get(VENDOR), "vendor_best")

    @cached_property
    def vendor_default(self) -> Case | None:
        default = fastest(case for case in self.cases.values() if case.is_vendor_default)
        return self._afresh(default, "vendor_default")

    @cached_property
    def plain_csr(self) -> Case | None:
        if self.own and self.own.variant == PLAIN_CSR:
            return self.own  # or its two timings would pass for a speed-up
        case = self.cases.get(PLAIN_CSR)
        return case if case and case.warm_us else None

    def speedup_over(self, baseline: Case | None) -> float | None:
        return baseline.warm_us / self.own.warm_us if baseline and self.own else None

    def gflops(self, case: Case | None) -> float | None:
        return ratio(self.flops, case.warm_us * 1e3) if case else None

    def gbps(self, time_us: float | None) -> float | None:
        return ratio(self.moved_bytes, time_us * 1e3) if time_us else None


class Setting(NamedTuple):
    """Times are comparable only within one of these."""

    device: str
    op: str
    op_args: str
    precision: str

    @property
    def task(self) -> str:
        op = {"spmv": "SpMV", "spmm": "SpMM", IMPORTED: "imported benchmarks"}.get(self.op, self.op)
        return ", ".join(part for part in (op, self.op_args, self.precision) if part)

    @property
    def title(self) -> str:
        return f"{self.device}: {self.task}"


@dataclass
class Group:
    """All that was measured in one setting."""

    setting: Setting
    runs: list[Run]  # oldest first
    problems: list[Problem]

    @property
    def is_imported(self) -> bool:
        return self.setting.op == IMPORTED

    @property
    def is_assembly(self) -> bool:
        return self.setting.op == ASSEMBLY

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
    def vendor_name(self) -> str:
        """From a library's version, such as "cuSPARSE 12.6.3"."""
        names = {run.vendor_library.split()[0] for run in self.runs if run.vendor_library}
        return names.pop() if len(names) == 1 else "the vendor"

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

    def speedup(self, problem: Problem) -> float | None:
        return problem.speedup_over(self.rival(problem))

    def cold_speedup(self, problem: Problem) -> float | None:
        own, rival = problem.own, self.rival(problem)
        return ratio(rival.cold_us, own.cold_us) if own and rival else None

    def calls_to_repay(self, problem: Problem, case: Case | None) -> float | None:
        """The calls after which converting beats the untuned choice; None if none do."""
        untuned = self.untuned(problem)
        if not case or not untuned or case.convert_us is None or case.warm_us >= untuned.warm_us:
            return None
        extra_us = case.convert_us - (untuned.convert_us or 0)
        return max(1.0, extra_us / (untuned.warm_us - case.warm_us))

    @property
    def read_gbps(self) -> float | None:
        return next((run.read_gbps for run in reversed(self.runs) if run.read_gbps), None)

    @property
    def cache_bytes(self) -> int | None:
        return self.runs[-1].cache_bytes


@dataclass
class Results:
    runs: list[Run]  # oldest first
    groups: list[Group]  # the most telling first
    bad_inputs: list[tuple[str, str, str]]  # the run's title, the source and the reason
