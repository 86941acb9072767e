"""The examples, and the script that times plans."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


def run(*command):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def facts(*command):
    return dict(line.split(": ") for line in run(*command).splitlines())


def test_time_stepping_damps_a_wave_as_theory_says(build):
    rates = np.arange(1, 101) / 200
    left = np.prod(1 - 4 * rates * np.sin(5 * np.pi / 201 / 2) ** 2)
    printed = facts(build / "examples/time_stepping")["left of the wave"]
    assert float(printed) == pytest.approx(left, rel=1e-10)


def test_the_replacement_for_cusparse_gives_its_product(build, gpu):
    assert facts(build / "examples/replace_cusparse")["products"] == "equal"


@pytest.mark.parametrize("name", ["scipy", "cupy"])
def test_the_poisson_example_finds_the_known_peak(frameworks, name):
    device = frameworks(name).device
    printed = facts(sys.executable, ROOT / "examples/solve_poisson.py", name)
    peak = 0.0736713 * 61**2  # of -laplace(u) = 1 on the unit square, over h squared
    assert printed["device"] == device
    assert float(printed["peak"]) == pytest.approx(peak, rel=2e-3)
    assert float(printed["peak at twice the conductivity"]) == pytest.approx(peak / 2, rel=2e-3)


def test_the_timing_script_has_a_row_for_each_matrix():
    script = ROOT / "scripts/time_python.py"
    page = run(sys.executable, script, "--frameworks", "scipy", "--", "gen:stencil5,n=30")
    assert "| `gen:stencil5,n=30` | 4380 |" in page
    assert "| SciPy |" in page


def test_the_solves_timing_script_has_a_row_for_each_matrix():
    page = run(sys.executable, ROOT / "scripts/time_python_solves.py", "gen:hpcg,n=4")
    assert "| `gen:hpcg,n=4` | 1000 |" in page


def test_the_timing_scripts_default_is_as_long_as_the_large_collection(program):
    large = runpy.run_path(str(ROOT / "scripts/time_python.py"))["LARGE"]
    assert f"names {len(large)} matrices" in program("info", "@large", code=2).stderr


def test_the_manuals_first_example_runs():
    code = (ROOT / "docs/python.md").read_text().split("```python\n")[1].split("```")[0]
    names = {}
    exec(code, names)
    np.testing.assert_allclose(names["x"], 1, atol=1e-3)
    np.testing.assert_array_equal(names["P"] @ np.ones(1000), 2 * names["y"])


def test_the_manuals_preconditioner_runs():
    section = (ROOT / "docs/python.md").read_text().split("## Triangular solves")[1]
    names = {}
    exec(section.split("```python\n")[1].split("```")[0], names)
    np.testing.assert_allclose(np.tril(names["A"].toarray()) @ names["y"], names["b"], atol=1e-14)
    np.testing.assert_allclose(names["x"], 1, atol=1e-3)
    np.testing.assert_allclose((names["M"].L @ names["M"].U).diagonal(), 8)


def test_the_manuals_solver_runs():
    section = (ROOT / "docs/python.md").read_text().split("## Solving")[1]
    names = {}
    exec(section.split("```python\n")[1].split("```")[0], names)
    np.testing.assert_allclose(names["x"], 0.5, atol=1e-5)
    np.testing.assert_allclose(names["values"], np.linalg.eigvalsh(names["A"].toarray())[:4])
