"""Options for the plug-in, and reading what PETSc prints."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

OURS = "-mat_seqaij_type sparsetune"
# -log_view makes thousands of reductions, which take minutes when the ranks share busy cores.
TRACE = "-log_trace trace"
AT_ONCE = f"{OURS} -sparsetune_plan_after 0"
FACTORS = "-pc_factor_mat_solver_type sparsetune"
GMRES = "-ksp_type gmres -ksp_pc_side right"
CHANGES = re.findall(
    r'^    (?:CHANGE\(|\{")(\w+)', Path(__file__).with_name("changes.c").read_text(), re.M
)


def rounds_in(printed):
    """For each change of changes.c, the products served so far and the sums, before and after."""
    lines = [line.split() for line in printed.splitlines()]
    return {c: np.array([x[1:] for x in lines if x[:1] == [c]], dtype=float) for c in CHANGES}


def series(petsc, options, **more):
    """The reason, iterations and true residual of each solve of solves.c."""
    printed = petsc("solves", f"-ksp_rtol 1e-4 -options_left 0 {options}", **more)
    lines = [line.split() for line in printed.splitlines()]
    assert all(len(line) == 4 for line in lines), printed
    return {name: (reason, int(its), float(residual)) for name, reason, its, residual in lines}


def assert_alike(got, expected, names):
    for name in names:
        assert got[name][0] == expected[name][0], name
        assert abs(got[name][1] - expected[name][1]) <= 1, name
        assert expected[name][0] != "CONVERGED_RTOL" or got[name][2] < 1.1e-4, name


def count(log, event):
    """Of a traced event, on the rank that has most."""
    ranks = re.findall(rf"\[(\d+)\] \S+ Event begin: {event}$", log, re.M)
    return max(Counter(ranks).values(), default=0)
