"""`solve`, against SciPy's solvers."""

import io
import json
import lzma
from fractions import Fraction

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as sla

from tests.cli.sweeping import column, query

METHODS = ["cg", "bicgstab", "gmres"]
PRECONDITIONERS = ["none", "jacobi", "block-jacobi"]
REAL = [
    ("Dubcova1", "cg", "none"),
    ("bcsstk16", "cg", "jacobi"),
    ("bcsstk14", "cg", "block-jacobi"),
    ("bcsstk16", "bicgstab", "jacobi"),
    ("cage10", "gmres", "jacobi"),
    ("mhd1280b", "gmres", "block-jacobi"),
]
SPD = "gen:mesh,n=7,spd=1"


@pytest.fixture
def solve(sparsetune, tmp_path, device):
    """Gives the JSON of a solve, with the solution under "x"."""

    def run(matrix, *arguments, rhs=None, code=0):
        if not isinstance(matrix, str):
            scipy.io.mmwrite(tmp_path / "a.mtx", sp.coo_matrix(matrix), precision=17)
            matrix = "a.mtx"
        if rhs is not None:
            scipy.io.mmwrite(tmp_path / "b.mtx", np.reshape(rhs, (-1, 1)), precision=17)
            arguments += ("--rhs", "b.mtx")
        common = "--device", device, "--json", "--samples", 1, "--solution", "x.mtx"
        result = json.loads(sparsetune("solve", matrix, *common, *arguments, code=code).stdout)
        return {**result, "x": scipy.io.mmread(tmp_path / "x.mtx").ravel()}

    return run


def inverse_of_blocks(a, preconditioner):
    edge = {"none": 0, "jacobi": 1, "block-jacobi": 4}[preconditioner]
    if edge == 0:
        return sp.identity(a.shape[0], format="csr")
    blocks = [a[at : at + edge, at : at + edge].toarray() for at in range(0, a.shape[0], edge)]
    return sp.block_diag([np.linalg.inv(block) for block in blocks], format="csr")


def by_scipy(a, b, method, preconditioner, restart=30):
    """The solution, and the residual after each iteration. GMRES is preconditioned on the right."""
    m, norms, size = inverse_of_blocks(a, preconditioner), [], np.linalg.norm(b)
    if method == "gmres":
        y, info = sla.gmres(
            a @ m, b, rtol=1e-8, restart=restart, callback_type="pr_norm",
            callback=lambda norm: norms.append(norm * size),
        )  # fmt: skip
        x = m @ y
    else:
        x, info = getattr(sla, method)(
            a, b, rtol=1e-8, M=m, callback=lambda x: norms.append(np.linalg.norm(b - a @ x))
        )
    assert info == 0
    return x, norms


def assert_like_scipy(result, a, b, x, norms, slack):
    for side in result["own"], result["baseline"]:
        assert side["outcome"] == "converged"
        assert abs(side["iterations"] - len(norms)) <= 1 + slack * len(norms)
        assert len(side["residuals"]) == side["iterations"] + 1
        assert side["residuals"][:4] == pytest.approx([np.linalg.norm(b), *norms[:3]], rel=1e-6)
    residual = np.linalg.norm(b - a @ result["x"])
    assert result["own"]["true_residual"] == pytest.approx(residual, rel=0.05)
    assert residual <= 1.1e-8 * np.linalg.norm(b)
    assert np.linalg.norm(result["x"] - x) <= 1e-5 * np.linalg.norm(x)


def random_system(definite, is_complex, rows=203):
    random = np.random.default_rng(1)
    a = sp.random(rows, rows, density=0.03, random_state=random, format="csr")
    b = random.standard_normal(rows)
    if is_complex:
        a, b = a * (1 + 0j), b + 1j * random.standard_normal(rows)
        a.data *= np.exp(1j * random.uniform(0, 6, a.nnz))
    a = a + sp.diags([random.uniform(1, 2, rows - 1)], [1])
    a = a + a.conj().T if definite else a
    return (a + sp.diags(abs(a) @ np.ones(rows) * random.uniform(1, 2, rows) + 0.1)).tocsr(), b


@pytest.mark.parametrize("preconditioner", PRECONDITIONERS)
@pytest.mark.parametrize("method", METHODS)
def test_each_method_iterates_as_scipy_does(solve, method, preconditioner):
    a, b = random_system(method == "cg", is_complex=preconditioner != "none")
    restart = ("--restart", 5) if method == "gmres" else ()
    result = solve(a, "--method", method, "--preconditioner", preconditioner, *restart, rhs=b)
    assert_like_scipy(result, a, b, *by_scipy(a, b, method, preconditioner, restart=5), slack=0.05)
    iterations, products = result["own"]["iterations"], result["own"]["products"]
    cycles = -(-iterations // 5)
    wanted = {"cg": [iterations], "bicgstab": [2 * iterations - 1, 2 * iterations]}
    assert products in wanted.get(method, [iterations + cycles])


@pytest.mark.parametrize(("name", "method", "preconditioner"), REAL)
def test_real_matrices_are_solved_as_scipy_does(solve, real_matrices, name, method, preconditioner):
    path = real_matrices / f"{name}.mtx.xz"
    if not path.exists():
        pytest.skip(f"{path.name} is not among the matrices")
    a = scipy.io.mmread(io.BytesIO(lzma.decompress(path.read_bytes()))).tocsr()
    b = np.ones(a.shape[0])
    result = solve(str(path), "--method", method, "--preconditioner", preconditioner)
    slack = 0.2 if method == "bicgstab" else 0.05  # its path hangs on rounding
    assert_like_scipy(result, a, b, *by_scipy(a, b, method, preconditioner), slack)


@pytest.mark.parametrize("method", METHODS)
def test_iterations_queued_past_the_end_change_nothing(solve, method):
    a, b = random_system(definite=True, is_complex=False)
    options = "--method", method, "--preconditioner", "jacobi", "--variant", "ell"
    often, seldom = (solve(a, *options, "--check-every", every, rhs=b) for every in (1, 64))
    assert often["own"]["iterations"] % 64 != 0
    for key in "outcome", "iterations", "products", "residuals":
        assert often["own"][key] == seldom["own"][key]
    assert np.array_equal(often["x"], seldom["x"])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("precision", ["f32", "f64", "c64", "c128"])
@pytest.mark.parametrize("product", [(), ("--variant", "slices")], ids=["resident", "in steps"])
def test_fused_kernels_of_many_blocks_follow_the_baseline(
    solve, device, method, precision, product
):
    if device == "cpu":
        pytest.skip("only a GPU has those kernels")
    size, phase = 6000, 1j if precision[0] == "c" else 1
    band = sp.diags([-phase, -0.5], [1, 70], shape=(size, size)).tolil()
    band[5, 100:3000] = 1e-3
    a = (band + band.conj().T + sp.diags(np.linspace(3.1, 9, size))).tocsr()
    options = "--method", method, "--preconditioner", "jacobi", "--precision", precision, *product
    often, seldom = (solve(a, *options, "--check-every", every) for every in (3, 64))
    assert often["own"]["residuals"] == seldom["own"]["residuals"]
    assert np.array_equal(often["x"], seldom["x"])
    own, baseline = seldom["own"], seldom["baseline"]
    np.testing.assert_allclose(own["residuals"][:6], baseline["residuals"][:6], rtol=1e-2)
    assert own["iterations"] <= 1.2 * baseline["iterations"]
    tolerance = 2e-5 if precision in ("f32", "c64") else 2e-8
    assert np.linalg.norm(a @ seldom["x"] - 1) < tolerance * np.sqrt(size)


@pytest.mark.parametrize(
    ("matrix", "rhs", "method", "words"),
    [
        ([[1, 0], [0, -1]], [1, 1], "cg", "not positive definite"),
        ([[0, 1], [-1, 0]], [1, 0], "bicgstab", "orthogonal to the shadow"),
        ([[1, 1], [1, 0]], [1, 0], "bicgstab", "omega is zero"),
        ([[0, 1], [0, 0]], [0, 1], "gmres", "singular"),
        ([[1e-300, 0], [0, 1e300]], [1, 1e-310], "cg", "overflowed"),
    ],
)
def test_a_breakdown_is_named_and_leaves_a_finite_x(solve, matrix, rhs, method, words):
    result = solve(np.array(matrix, float), "--method", method, rhs=np.array(rhs, float), code=1)
    assert result["own"]["outcome"] == "breakdown"
    assert words in result["own"]["reason"]
    assert np.isfinite(result["x"]).all()


def test_falling_short_is_a_finding_unless_only_iterations_were_asked_for(solve):
    short = solve(SPD, "--method", "gmres", "--max-iterations", 7, code=1)["own"]
    assert (short["outcome"], short["iterations"]) == ("not converged", 7)
    assert short["true_residual"] == pytest.approx(short["residuals"][-1])
    assert solve(SPD, "--rtol", 0, "--max-iterations", 11)["own"]["iterations"] == 11
    coarse = solve(SPD, "--precision", "f32", "--rtol", 1e-7, code=1)["own"]
    assert coarse["outcome"] == "inaccurate"


def test_the_larger_tolerance_ends_the_solve(solve):
    residuals = solve(SPD, "--atol", 0.01)["own"]["residuals"]
    assert residuals[-1] <= 0.01 < min(residuals[:-1])
    nothing = solve(np.eye(3), rhs=np.zeros(3))
    assert (nothing["own"]["iterations"], list(nothing["x"])) == (0, [0, 0, 0])


def test_the_threads_of_a_cpu_change_no_bit(sparsetune):
    def residuals(threads):
        arguments = "solve gen:stencil5,n=160,spd=1 --device cpu --rtol 0 --max-iterations 5 --json"
        output = sparsetune(*arguments.split(), env={"OMP_NUM_THREADS": threads}).stdout
        return json.loads(output)["baseline"]["residuals"]

    assert residuals(1) == residuals(3)


def test_blocks_are_inverted_with_pivoting(solve):
    a = sp.block_diag([[[0, 2, 1], [1, 0, 3], [4, 1, 0]], [[0, 1], [2, 0]]]).toarray() * 1.0
    options = "--method", "gmres", "--preconditioner", "block-jacobi", "--block-size", 3
    result = solve(a, *options, "--precision", "c64")
    assert result["own"]["iterations"] == 1
    assert result["x"] == pytest.approx(np.linalg.solve(a, np.ones(5)), abs=1e-6)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("# b\n1\r\n-2e0\n\n3", [1, -2, 3]),
        pytest.param(f"# {'7' * 300}\n1\n2.{'0' * 300}\n3\n", [1, 2, 3], id="long lines"),
        ("4 1\n2,0\n3\t-1\n", [4 + 1j, 2, 3 - 1j]),
        ("%%MatrixMarket matrix coordinate real general\n1 3 1\n1 2 5\n", [0, 5, 0]),
    ],
)
def test_a_right_hand_side_is_a_list_or_a_matrix(sparsetune, tmp_path, text, wanted):
    scipy.io.mmwrite(tmp_path / "a.mtx", sp.identity(3))
    (tmp_path / "b").write_text(text)
    sparsetune("solve", "a.mtx", "--rhs", "b", "--solution", "x.mtx", "--device", "cpu")
    assert scipy.io.mmread(tmp_path / "x.mtx").ravel() == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("wide.mtx", "2 x 3"),
        ("a.mtx --method lu", "use cg, bicgstab, gmres or lobpcg"),
        ("a.mtx --restart 5", "--restart is for"),
        ("a.mtx --eigenvalues 2", "--eigenvalues is for"),
        ("a.mtx --method lobpcg --rhs three", "takes no --rhs"),
        ("a.mtx --method lobpcg", "Hermitian"),
        ("a.mtx --preconditioner jacobi,ilu", "did you mean ilu0?"),
        ("a.mtx --preconditioner jacobi,ilu0", "none of the preconditioners can be made"),
        ("a.mtx --preconditioner all --block-size 2", "--block-size is for one"),
        ("a.mtx --block-size 2", "--block-size is for"),
        ("a.mtx --preconditioner jacobi", "in row 1 (counting from 0)"),
        ("a.mtx --preconditioner block-jacobi", "rows 0 to 1 (counting from 0) is singular"),
        ("a.mtx --rhs three", "three: 3 values, but the matrix has 2 rows"),
        ("a.mtx --rhs word", "word:2: 'two' is not a number"),
        ("a.mtx --rhs commas", "commas:2: '-2,5e1' may be one number"),
        ("a.mtx --rhs nan", "value 2 is not finite"),
        ("a.mtx --rhs wide.mtx", "one column or row"),
        ("a.mtx --rhs tiny --precision f32", "b, 2e-50, is outside the range of f32"),
        ("a.mtx --rhs absent", "absent"),
        ("a.mtx --rhs pairs --precision f64", "is complex"),
        ("a.mtx --solution a.mtx", "is in use"),
        ("a.mtx --variant csr", "is the baseline"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(sparsetune, tmp_path, arguments, words):
    scipy.io.mmwrite(tmp_path / "a.mtx", sp.coo_matrix([[1.0, 0], [1, 0]]))
    scipy.io.mmwrite(tmp_path / "wide.mtx", sp.eye(2, 3))
    files = {"three": "1\n2\n3\n", "word": "1\ntwo\n", "nan": "1\nnan\n", "pairs": "5 1\n2 2\n"}
    files["tiny"] = "1e-50\n2e-50\n"
    files["commas"] = "1\n-2,5e1\n"
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert words in sparsetune("solve", *arguments.split(), "--device", "cpu", code=2).stderr
    assert not (tmp_path / "sparsetune.db").exists()


@pytest.mark.parametrize("name", ["stencil5", "stencil7", "stencil27", "fem", "mesh"])
def test_spd_keeps_the_pattern_and_makes_it_positive_definite(sparsetune, tmp_path, name):
    sparsetune("convert", f"gen:{name},n=4", "plain.mtx")
    sparsetune("convert", f"gen:{name},n=4,spd=1", "spd.mtx")
    plain, spd = (scipy.io.mmread(tmp_path / f).toarray() for f in ("plain.mtx", "spd.mtx"))
    assert np.array_equal(plain != 0, spd != 0)
    assert np.array_equal(spd, spd.T)
    assert np.linalg.eigvalsh(spd).min() > 1e-4


def test_solves_are_stored_merged_compared_and_reported(sparsetune, tmp_path, device):
    for label in "old", "new":
        output = sparsetune("solve", SPD, "--device", device, "--label", label, "--db", "a.db")
    assert "set-up included" in output.stdout
    sparsetune("merge", "sparsetune.db", "a.db")
    db = tmp_path / "sparsetune.db"
    baseline = "csr" if device == "cpu" else "cusparse_csr_alg1"
    rows = query(
        db,
        """SELECT variant, is_baseline, outcome, total_us = warm_us AND setup_us = convert_us,
                  count(*) = iterations + 1,
                  min(elapsed_us) >= setup_us, max(elapsed_us) <= total_us
           FROM solves JOIN timings USING (run, variant) JOIN residuals USING (run, variant)
           WHERE solves.label = 'new' GROUP BY variant""",
    )
    assert rows == [("auto", 0, "converged", 1, 1, 1, 1), (baseline, 1, "converged", 1, 1, 1, 1)]
    assert column(db, "SELECT vendor_default_us > 0 FROM speedups") == [device != "cpu" or None] * 2
    assert "/solve:method=cg" in sparsetune("export", "--format", "json").stdout
    assert "2 same" in sparsetune("compare", "new", "new").stdout
    assert "no results of a selectable" in sparsetune("tune", code=2).stderr
    if device == "cpu":
        assert "solves: 1 solve, of which 0 did not" in sparsetune("report", "--out", "r").stdout
        (figure,) = tmp_path.glob("r/figures/*-residuals-1.svg")
        assert "csr: converged" in figure.read_text()
        assert "Residual against time" in (tmp_path / "r/index.html").read_text()


def test_the_report_counts_fixed_work_apart_from_failures_to_converge(sparsetune):
    sparsetune("solve", "gen:stencil5,n=9,spd=1", "--device=cpu", "--rtol=0", "--max-iterations=3")
    assert "0 did not converge and 1 had a fixed number" in sparsetune("report").stdout


def tridiagonal(rows):
    return sp.diags([-1, 2.5, -1], [-1, 0, 1], (rows, rows)).tocsr()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("precision", "preconditioner", "of_a", "of_b"),
    [
        ("f32", "none", -80, -70),
        ("c64", "jacobi", 90, 20),
        ("f64", "none", 700, 600),
        ("f64", "block-jacobi", -700, -600),
    ],
)
def test_the_units_of_a_system_change_only_those_of_x(
    solve, method, precision, preconditioner, of_a, of_b
):
    a, b = tridiagonal(20), np.random.default_rng(2).standard_normal(20)
    options = "--method", method, "--precision", precision, "--preconditioner", preconditioner
    options += "--variant", "ell"
    plain = solve(a, *options, rhs=b)
    scaled = solve(a * 2.0**of_a, *options, rhs=b * 2.0**of_b)
    assert scaled["own"]["outcome"] == "converged"
    residuals = [norm * 2.0**-of_b for norm in scaled["own"]["residuals"]]
    assert residuals == pytest.approx(plain["own"]["residuals"], rel=1e-12, abs=0)
    assert scaled["x"] * 2.0 ** (of_a - of_b) == pytest.approx(sla.spsolve(a, b), abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("precision", "error"), [("f32", 1e-5), ("f64", 1e-13)])
def test_fixed_work_past_convergence_keeps_the_solution(solve, method, precision, error):
    a, b = tridiagonal(40), np.random.default_rng(3).standard_normal(40)
    options = "--method", method, "--precision", precision
    result = solve(a, *options, "--rtol", 0, "--max-iterations", 500, rhs=b)
    assert result["own"]["iterations"] == result["baseline"]["iterations"] == 500
    assert result["x"] == pytest.approx(sla.spsolve(a, b), abs=error)


@pytest.mark.parametrize("method", METHODS)
def test_fixed_work_keeps_a_solution_of_a_singular_system(solve, method):
    a = sp.diags([-1, [1] + [2] * 28 + [1], -1], [-1, 0, 1], (30, 30), dtype=float)
    b = a @ np.random.default_rng(4).standard_normal(30)
    result = solve(a, "--method", method, "--rtol", 0, "--max-iterations", 600, rhs=b)
    assert a @ result["x"] == pytest.approx(b, abs=1e-10)


@pytest.mark.parametrize("method", ["cg", "bicgstab"])
def test_a_tolerance_out_of_reach_is_no_breakdown(solve, method):
    a, b = tridiagonal(40), np.random.default_rng(3).standard_normal(40)
    result = solve(a, "--method", method, "--precision", "f32", "--rtol", 1e-40, rhs=b, code=1)
    assert result["own"]["outcome"] == "inaccurate"
    assert result["x"] == pytest.approx(sla.spsolve(a, b), abs=1e-5)


def test_the_true_residual_is_right_however_large_x_grows(solve):
    a = np.array([[1, -1, 0, 0], [-1, 2, -1, 0], [0, -1, 2, -1], [0, 0, -1, 1]])
    b = np.array([1, 2, 3, 4])
    result = solve(a * 1.0, "--method", "gmres", "--max-iterations", 400, rhs=b * 1.0, code=1)
    assert abs(result["x"]).max() > 1e14
    exact = b - a.astype(object) @ np.array([Fraction(value) for value in result["x"]])
    assert result["own"]["true_residual"] == pytest.approx(float(exact @ exact) ** 0.5, rel=1e-3)


def test_a_solution_past_the_range_of_its_type_is_a_breakdown(solve):
    result = solve(np.eye(2) * 1e-30, "--precision", "f32", rhs=np.ones(2) * 1e30, code=1)
    assert result["own"]["reason"] == "the solution overflowed"
