"""The sampled features that bench stores, against exact counts by NumPy."""

import json

import numpy as np
import pytest
import scipy.io

from tests.cli.sweeping import QUICKLY, column


def exact_features(a):
    lengths = np.diff(a.indptr)
    row, col = np.repeat(np.arange(a.shape[0]), lengths), a.indices
    group, place = row // 32, np.arange(a.nnz) - a.indptr[row]

    def distinct(*keys):
        return np.unique(np.stack(keys), axis=1).shape[1] / a.nnz

    def mean_bits(values):
        return np.ceil(np.log2(values)).mean()

    groups = np.split(lengths, range(32, len(lengths), 32))
    spans = {g: np.ptp(col[group == g]) + 1 for g in np.unique(group)}
    return {
        "nnz": a.nnz,
        "row_max": lengths.max(),
        "long_share": (lengths[row] > 4 * lengths.mean()).mean(),
        "unsorted_share": 0,
        "length_bits": mean_bits(lengths[row]),
        "distance_bits": mean_bits(abs(col - row * a.shape[1] // a.shape[0]) + 1),
        "group_slots": sum(len(g) * g.max() for g in groups) / a.nnz,
        "group_diagonals": distinct(group, col - row),
        "group_sectors": distinct(group, col // 4),
        "group_lines": distinct(group, col // 16),
        "group_step_lines": distinct(group, place, col // 16),
        "group_span_bits": mean_bits([spans[g] for g in group]),
        **{f"block_fill_{e}": 1 / e**2 / distinct(row // e, col // e) for e in range(2, 9)},
    }


@pytest.mark.parametrize(
    ("spec", "slack"),
    [("gen:rmat,scale=5", 1e-4), ("gen:rmat,scale=10", 0.15), ("gen:fem,n=5", 0.1)],
)
def test_stored_features_estimate_the_exact_counts(sparsetune, tmp_path, spec, slack):
    """The sample of the smallest matrix is all of it."""
    sparsetune("convert", spec, "a.mtx")
    sparsetune("bench", "a.mtx", *QUICKLY)
    sparsetune("merge", "merged.db", "sparsetune.db")
    [text] = column(tmp_path / "merged.db", "SELECT features FROM matrices")
    wanted = exact_features(scipy.io.mmread(tmp_path / "a.mtx").tocsr())
    assert {name: json.loads(text)[name] for name in wanted} == pytest.approx(wanted, rel=slack)
