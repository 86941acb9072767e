"""pip, from a wheel, a git URL and a checkout. Dependencies come from this Python, not an index."""

import re
import shutil
import signal
import site
import subprocess
import sys
import tomllib

import pytest

from tests.cli.sweeping import write_bare_medians
from tests.packaging.routes import EXAMPLES, PRODUCT, QUICKLY, ROOT

OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
SETTINGS = {
    "CMAKE_ARGS": " ".join(QUICKLY),
    "SKBUILD_CMAKE_BUILD_TYPE": "Debug",
    "SKBUILD_BUILD_DIR": "build",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
}
MULTIPLY = """
import numpy, scipy.sparse, sparsetune
a = scipy.sparse.csr_array([[1.0, 2.0], [0.0, 3.0]])
print("%g %g" % tuple(sparsetune.plan(a) @ numpy.array([10.0, 100.0])))
print(*{x.split(None, 5)[5] for x in open("/proc/self/maps") if "libsparsetune" in x}, end="")
"""


def install(machine, name, *what):
    """Gives a new virtual environment that has it."""
    venv = machine.home / name
    machine.run(sys.executable, "-m", "venv", "--without-pip", venv)
    (packages,) = venv.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    machine.run(venv / "bin/python", "-m", "pip", "install", *OFFLINE, *what, **SETTINGS)
    return venv


@pytest.fixture(scope="module")
def from_wheel(machine, repository):
    pytest.importorskip("scikit_build_core")
    clone, wheels = machine.home / "wheel-clone", machine.home / "wheels"
    machine.run("git", "clone", repository, clone)
    machine.run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "-w", wheels, clone, **SETTINGS)
    shutil.rmtree(clone)
    return install(machine, "a wheel", *wheels.glob("sparsetune-*-py3-none-linux_*.whl"))


@pytest.fixture(scope="module")
def from_git(machine, repository):
    pytest.importorskip("scikit_build_core")
    return install(machine, "from git", f"git+{repository}")


@pytest.fixture(scope="module")
def editable(machine, repository):
    """The Python package stays in the clone, but what was built must not be looked for there."""
    pytest.importorskip("scikit_build_core")
    clone = machine.home / "edited-clone"
    machine.run("git", "clone", repository, clone)
    venv = install(machine, "editable", "--editable", clone)
    shutil.rmtree(clone / "build")
    return venv


@pytest.mark.parametrize("route", ["from_wheel", "from_git", "editable"])
def test_pip_gives_the_command_and_the_package(machine, route, request, tmp_path):
    venv = request.getfixturevalue(route)
    machine.work(venv / "bin/sparsetune", tmp_path, python="")
    product, library = machine.run(venv / "bin/python", "-c", MULTIPLY).splitlines(keepends=True)
    assert product == PRODUCT
    assert library.startswith(str(venv))
    assert (venv / "share/man/man1/sparsetune.1").is_file()
    assert (venv / "share/bash-completion/completions/sparsetune").is_file()


def test_a_wheel_trains_with_its_own_python(machine, from_wheel, tmp_path):
    pytest.importorskip("sklearn")
    write_bare_medians(tmp_path / "medians.json")
    command = [from_wheel / "bin/sparsetune", "tune", "--medians", "medians.json"]
    done = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, check=False)
    assert b"families" in done.stdout


def test_a_wheel_serves_cmake_projects(machine, from_wheel, tmp_path):
    (package,) = from_wheel.glob("lib/python*/site-packages/sparsetune")
    built = machine.build_consumer(tmp_path, "C", f"-DCMAKE_PREFIX_PATH={package}")
    assert machine.run(built / "shared") == PRODUCT
    assert machine.needs(built / "shared")["libjansson.so.4"].is_relative_to(package)


def test_the_multigrid_example_finds_the_known_peak_in_as_many_iterations(machine, from_wheel):
    pytest.importorskip("pyamg")
    lines = machine.run(from_wheel / "bin/python", EXAMPLES / "multigrid.py").splitlines()
    printed = dict(line.split(": ") for line in lines)
    assert printed["accelerated iterations"] == printed["plain iterations"]
    assert float(printed["accelerated peak"]) == pytest.approx(0.0736713 * 201**2, rel=1e-3)


def test_a_wheels_command_ends_quietly_at_a_closed_pipe(from_wheel):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        ["sh", "-c", 'read -r _; exec "$0" list', from_wheel / "bin/sparsetune"],
        stdin=subprocess.PIPE,
        **pipes,
    ) as listing:
        listing.stdout.close()
        listing.stdin.close()
        assert (listing.stderr.read(), listing.wait()) == (b"", -signal.SIGPIPE)


def test_the_conda_environment_leaves_pip_nothing_to_fetch():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = [*project["project"]["dependencies"], *project["build-system"]["requires"]]
    listed = re.findall(r"^  - ([\w-]+)", (ROOT / "environment.yml").read_text(), re.MULTILINE)
    names = {re.match(r"[\w-]+", requirement)[0].lower() for requirement in needed}
    assert names - {name.removesuffix("-base") for name in listed} == set()
