"""sparsetune info"""

import json
import os

import numpy as np
import pytest
import scipy.io
import scipy.sparse

ONE_ENTRY = "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n"


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_figures_match_scipy(sparsetune, tmp_path, dtype):
    a = scipy.sparse.random(60, 45, density=0.04, format="csr", random_state=1).astype(dtype)
    scipy.io.mmwrite(tmp_path / "a.mtx", a)
    lengths = np.diff(a.indptr)
    info = json.loads(sparsetune("info", "a.mtx", "--json").stdout)
    assert (info["rows"], info["cols"], info["nnz"]) == (60, 45, a.nnz)
    assert info["is_complex"] == (dtype is np.complex128)
    assert info["csr_bytes"] == a.data.nbytes + 4 * (a.nnz + 61)
    assert info["row_max"] == lengths.max()
    assert info["empty_rows"] == (lengths == 0).sum() > 0
    assert info["row_mean"] == pytest.approx(lengths.mean())
    assert info["row_stddev"] == pytest.approx(lengths.std())
    text = sparsetune("info", "a.mtx").stdout
    assert "60 x 45" in text
    assert f"longest {lengths.max()}\n" in text


def test_a_matrix_without_rows_has_valid_figures(sparsetune, tmp_path):
    (tmp_path / "a.mtx").write_text("%%MatrixMarket matrix coordinate real general\n0 0 0\n")
    info = json.loads(sparsetune("info", "a.mtx", "--json").stdout)
    assert (info["rows"], info["row_mean"], info["row_stddev"]) == (0, 0, 0)


@pytest.mark.parametrize(
    ("file", "name"),
    [
        (b"a.mtx", "a"),
        (b"mesh.2.MTX.GZ", "mesh.2"),
        (b"v1.5", "v1.5"),
        (b"plain", "plain"),
        ('é "q"\t.mtx'.encode(), 'é "q"\t'),
        (b"caf\xe9 \xc3\xa9.mtx", "caf\ufffd é"),
    ],
)
def test_the_name_is_the_file_without_folder_or_extensions(sparsetune, tmp_path, file, name):
    path = tmp_path / os.fsdecode(file)
    path.write_text(ONE_ENTRY)
    assert json.loads(sparsetune("info", path, "--json").stdout)["name"] == name


def test_several_matrices_are_refused(sparsetune):
    assert "@quick names 9 matrices" in sparsetune("info", "@quick", code=2).stderr
