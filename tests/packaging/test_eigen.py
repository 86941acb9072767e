"""The installed Eigen header. adapters/eigen_cases.cpp has the cases."""

import re
import subprocess

import pytest

from tests.packaging.routes import ADAPTERS, EXAMPLES

CASES = ADAPTERS / "eigen_cases.cpp"


@pytest.fixture(scope="module")
def compiled(machine, installed, tmp_path_factory):
    if subprocess.run(["pkg-config", "--atleast-version=3.4", "eigen3"], check=False).returncode:
        pytest.skip("there is no Eigen 3.4")
    eigen = machine.run("pkg-config", "--cflags", "eigen3").replace("-I", "-isystem").split()
    strictly = ["-std=c++17", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-pedantic-errors"]

    def compile_program(source, *flags):
        program = tmp_path_factory.mktemp("eigen") / source.stem
        machine.run("c++", *strictly, *flags, *eigen, source, *installed.flags, "-o", program)
        return program

    return compile_program


@pytest.fixture(scope="module")
def cases(compiled):
    return compiled(CASES)


def test_the_example_solves_with_eigens_defaults_changed_too(machine, compiled):
    macros = ["-DNDEBUG", "-DEIGEN_DEFAULT_TO_ROW_MAJOR"]
    assert machine.run(compiled(EXAMPLES / "eigen_cg.cpp", *macros)).count("iterations") == 3


@pytest.mark.parametrize("name", re.findall(r"^void (\w+)\(\) \{", CASES.read_text(), re.M))
def test_the_operator_agrees_with_dense_algebra(machine, cases, name):
    machine.run(cases, name)
