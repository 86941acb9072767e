"""Each generator against its definition, in docs/matrices.md and atop its source."""

import functools

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.stats import chisquare

EACH = [
    "stencil5,n=40",
    "stencil7,n=9,dof=2",
    "stencil27,n=9",
    "fem,n=6",
    "mesh,n=9",
    "kkt,n=6",
    "geometric,nodes=3k,dof=2",
    "geometric,nodes=3k,dim=2,order=random",
    "saddle,nodes=500",
    "road,rows=9k",
    "circuit,rows=9k",
    "uniform,rows=3k",
    "wide,rows=30,cols=9k,length=700",
    "ragged,rows=300,cols=3k,min=10,max=2k",
    "halo,rows=30k,cols=2k",
    "rmat,scale=12,shuffle=1",
    "powerlaw,rows=3k,edges=30k,symmetric=1",
]


@pytest.fixture
def generate(sparsetune, tmp_path):
    def run(description, threads=2):
        """Entries in the order written."""
        sparsetune("convert", f"gen:{description}", "g.mtx", env={"OMP_NUM_THREADS": threads})
        return sp.coo_matrix(scipy.io.mmread(tmp_path / "g.mtx"))

    return run


def same_pattern(a, b):
    return a.shape == b.shape and ((a != 0) != (b != 0)).nnz == 0


def lengths(a):
    return np.bincount(a.row, minlength=a.shape[0])


def bandwidth(a):
    a = a.tocoo()
    return np.abs(a.row - a.col).max()


def kron(*factors):
    return functools.reduce(lambda a, b: sp.kron(a, b, format="csr"), factors)


def line(n):
    return sp.diags([1.0, 1.0, 1.0], [-1, 0, 1], shape=(n, n))


def cube(n):
    return kron(line(n), line(n), line(n))


@pytest.mark.parametrize("description", EACH)
def test_a_matrix_is_tidy_and_depends_on_its_seed_alone(generate, description):
    a = generate(description, threads=1)
    assert (np.diff(a.row.astype(np.int64) * a.shape[1] + a.col) > 0).all()
    assert 0 < np.abs(a.data).min() < np.abs(a.data).max() < 1
    assert np.histogram(a.data, 4, (-1, 1))[0] / a.nnz == pytest.approx([0.25] * 4, abs=0.03)
    assert (a != generate(description, threads=5)).nnz == 0
    other = generate(description + ",seed=2")
    assert (a != other).nnz >= a.nnz
    assert same_pattern(a, other) == description.startswith(("stencil", "kkt"))


@pytest.mark.parametrize("n", [2, 3, 7])
def test_stencils_are_kronecker_products(generate, n):
    five = sp.kronsum(line(n), line(n))
    assert same_pattern(generate(f"stencil5,n={n}"), five)
    assert same_pattern(generate(f"stencil7,n={n}"), sp.kronsum(five, line(n)))
    assert same_pattern(generate(f"stencil27,n={n},dof=2"), kron(cube(n), np.ones((2, 2))))


@pytest.mark.parametrize(("name", "dof", "keep"), [("fem", 3, 0.8), ("mesh", 1, 0.5)])
def test_grid_meshes_keep_a_share_of_26_neighbours(generate, name, dof, keep):
    a = generate(f"{name},n=12").tocsr()
    nodes = a[::dof, ::dof]
    assert same_pattern(a, kron(nodes, np.ones((dof, dof))))
    assert same_pattern(nodes, nodes.T)
    assert same_pattern(nodes, nodes.multiply(cube(12)))
    assert nodes.diagonal().all()
    assert (nodes.nnz - 12**3) / (cube(12).nnz - 12**3) == pytest.approx(keep, abs=0.015)


def test_kkt_has_the_blocks_of_optimal_control(generate):
    k, i = cube(4), sp.eye(64)
    assert same_pattern(generate("kkt,n=4"), sp.bmat([[k, None, k], [None, i, i], [k, i, None]]))


@pytest.mark.parametrize(("dim", "clustering"), [(2, 1 - 3 * 3**0.5 / (4 * np.pi)), (3, 15 / 32)])
def test_a_geometric_graph_has_the_degree_and_clustering_of_theory(generate, dim, clustering):
    n, degree = 20000, 10
    a = (generate(f"geometric,nodes={n},dim={dim},degree={degree},order=cells") != 0).astype(float)
    assert same_pattern(a, a.T)
    assert a.diagonal().all()
    links = (a - sp.eye(n)).tocsr()
    degrees = np.asarray(links.sum(axis=1)).ravel()
    # The first-order loss at the walls of the unit square or cube.
    if dim == 2:
        lost = 8 / (3 * np.pi) * (degree / n / np.pi) ** 0.5
    else:
        lost = 9 / 8 * (degree / n * 3 / (4 * np.pi)) ** (1 / 3)
    assert degrees.mean() == pytest.approx(degree * (1 - lost), rel=0.01)
    triangles = (links @ links).multiply(links).sum()
    assert triangles / (degrees * (degrees - 1)).sum() == pytest.approx(clustering, abs=0.03)


def test_orders_renumber_one_graph(generate):
    cells, rcm, shuffled = (
        (generate(f"geometric,nodes=5k,order={order}") != 0).astype(float).tocsr()
        for order in ("cells", "rcm", "random")
    )

    def walks(a):
        return sorted(a @ (a @ (a @ np.ones(5000))))

    assert walks(cells) == walks(rcm) == walks(shuffled)
    order = reverse_cuthill_mckee(shuffled, symmetric_mode=True)
    assert max(bandwidth(rcm), bandwidth(cells)) < 1.3 * bandwidth(shuffled[order][:, order])
    assert bandwidth(shuffled) > 4800


def test_saddle_has_velocities_then_pressures(generate):
    g = generate("geometric,nodes=300")
    b = kron(g, np.ones((1, 3)))
    expected = sp.bmat([[kron(g, np.ones((3, 3))), b.T], [b, None]])
    assert same_pattern(generate("saddle,nodes=300"), expected)


def test_road_has_1_to_4_entries_within_2000(generate):
    a = generate("road,rows=40k")
    assert np.bincount(lengths(a)) / 40000 == pytest.approx([0, *[0.25] * 4], abs=0.01)
    assert ((a.col - a.row).min(), (a.col - a.row).max()) == (-2000, 2000)


def test_circuit_has_short_rows_and_8_hubs(generate):
    a = generate("circuit,rows=50k")
    hubs = lengths(a) > 10
    assert list(lengths(a)[hubs]) == [50000 * 470 // 4000] * 8
    assert set(lengths(a)[~hubs]) == set(range(2, 11))
    assert 19990 < np.abs(a.row - a.col)[~hubs[a.row]].max() <= 20000


@pytest.mark.parametrize(("cols", "length"), [(500, 16), (900, 100), (70000, 300), (200, 120)])
def test_uniform_rows_draw_all_columns_alike(generate, cols, length):
    a = generate(f"uniform,rows=400,cols={cols},length={length}")
    assert set(lengths(a)) == {length}
    assert chisquare(np.bincount(a.col * 100 // cols, minlength=100)).pvalue > 1e-4


def test_a_row_stops_at_all_columns(generate):
    assert generate("uniform,rows=5,length=9").toarray().all()


def test_ragged_lengths_follow_their_law(generate):
    found = lengths(generate("ragged,rows=3k,min=4,max=400"))
    assert 4 <= found.min() < 380 < found.max() <= 400
    for length in (9.5, 25.5, 100.5):
        share = (4**-0.5 - length**-0.5) / (4**-0.5 - 400**-0.5)
        assert (found < length).mean() == pytest.approx(share, abs=0.03)


def test_halo_rows_are_mostly_empty(generate):
    a = generate("halo,rows=500k,cols=50k,min=1,max=2")
    assert (lengths(a) > 0).mean() == pytest.approx(0.08, abs=0.02)
    assert np.abs(a.col - a.row // 10).max() == 1000


def test_rmat_has_graph500s_chances(generate):
    a = generate("rmat,scale=10")
    chances = functools.reduce(np.kron, [np.array([[0.57, 0.19], [0.19, 0.05]])] * 10)
    expected = 1 - (1 - chances) ** (16 * 1024)
    for bit in range(10):
        side = np.arange(1024) >> bit & 1
        for i, j in np.ndindex(2, 2):
            mean = expected[side == i][:, side == j].sum()
            assert abs(((side[a.row] == i) & (side[a.col] == j)).sum() - mean) < 4 * mean**0.5


def test_rmat_can_be_shuffled_and_mirrored(generate):
    a, shuffled = generate("rmat,scale=11"), generate("rmat,scale=11,shuffle=1")
    degrees = [sorted(zip(lengths(m), lengths(m.T), strict=True)) for m in (a, shuffled)]
    assert degrees[0] == degrees[1]
    assert shuffled.row.mean() == pytest.approx(1024, rel=0.15)
    assert same_pattern(generate("rmat,scale=11,symmetric=1"), abs(a) + abs(a.T))


def test_powerlaw_degrees_follow_their_weights(generate):
    a = generate("powerlaw,rows=1k,cols=1M,edges=100k")
    heaviest = np.sort(lengths(a))[::-1].cumsum() / a.nnz
    assert heaviest[[9, 99]] == pytest.approx([0.01**0.5, 0.1**0.5], rel=0.05)
    assert a.row.mean() == pytest.approx(500, rel=0.1)


def test_grow_repeats_a_pattern_with_some_coupling(generate, tmp_path):
    original = sp.random(30, 20, density=0.1, random_state=1)
    scipy.io.mmwrite(tmp_path / "a,b.mtx", original)
    alone = generate("grow,file=a,b.mtx,nnz=5990,coupling=0")
    assert same_pattern(alone, kron(sp.eye(100), original))
    a = generate("grow,nnz=6000,coupling=0.2,file=a,b.mtx")
    folded = sp.coo_matrix((a.data, (a.row, a.col % 20)), shape=(3000, 20))
    assert same_pattern(folded, kron(np.ones((100, 1)), original))
    moves = np.bincount(a.col // 20 - a.row // 30 + 1)
    assert moves / 6000 == pytest.approx([0.1, 0.8, 0.1], abs=0.02)


@pytest.mark.parametrize(
    "description",
    [
        "fem,n=1",
        "kkt,n=1",
        "geometric,nodes=1",
        "circuit,rows=1",
        "ragged,rows=1",
        "powerlaw,rows=1,edges=5",
    ],
)
def test_the_smallest_sizes_work(generate, description):
    assert generate(description).shape in [(1, 1), (3, 3)]


@pytest.mark.parametrize("amount", ["4100", "4.1e3", "4.1k", "0.0041M"])
def test_amounts_have_several_spellings(generate, amount):
    assert generate(f"road,rows={amount}").shape == (4100, 4100)


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        ("", "unknown generator ''; there are stencil5"),
        ("rmat,size=3", "no parameter 'size'; it has scale"),
        ("rmat,", "no parameter ''"),
        ("rmat,scale", "scale needs '='"),
        ("rmat,scale=3,scale=4", "scale is given twice"),
        ("rmat,scale=31", "from 1 to 30, not '31'"),
        *[(f"rmat,scale={v}", "whole number") for v in ("", "2.5", "-1", "nan", "3x", "0x3", " 3")],
        ("mesh,keep=1.5", "from 0 to 1"),
        ("geometric,order=best", "one of cells, rcm, random"),
        ("road,min=5", "more than max"),
        ("powerlaw,cols=5,symmetric=1", "as many cols as rows"),
        ("rmat,scale=30", "past the limit"),
        ("stencil27,n=2G", "past the limit"),
        ("grow", "needs file=PATH"),
        ("grow,file=absent.mtx", "absent.mtx: No such file"),
    ],
)
def test_a_bad_description_is_refused_with_its_cause(sparsetune, description, cause):
    assert cause in sparsetune("info", f"gen:{description}", code=2).stderr
