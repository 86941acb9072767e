"""The installed Fortran module. adapters/fortran_cases.f90 has the cases."""

import re
import shutil
import subprocess

import pytest

from tests.packaging.routes import ADAPTERS, EXAMPLES

pytestmark = pytest.mark.skipif(not shutil.which("gfortran"), reason="there is no gfortran")
CASES = ADAPTERS / "fortran_cases.f90"
NAMES = re.findall(r"case \('(\w+)'\); call \1\(\)", CASES.read_text())


@pytest.fixture(scope="module")
def compiled(machine, installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fortran")
    gfortran = ["gfortran", "-std=f2018", "-fcheck=all,no-array-temps"]
    machine.run(*gfortran, "-c", installed.fortran, cwd=folder)

    def compile_program(source):
        program = folder / source.stem
        machine.run(*gfortran, source, "sparsetune.o", *installed.flags, "-o", program, cwd=folder)
        return program

    return compile_program


@pytest.fixture(scope="module")
def cases(compiled):
    return compiled(CASES)


def test_cmake_builds_the_example_without_a_warning(machine, installed, tmp_path):
    options = [f"-DCMAKE_PREFIX_PATH={installed.prefix}", f"-DEXAMPLES={EXAMPLES}"]
    machine.run("cmake", "-S", ADAPTERS, "-B", tmp_path, *options, FC="gfortran")
    machine.run("cmake", "--build", tmp_path)
    assert "iterations with ic0" in machine.run(tmp_path / "poisson")


@pytest.mark.parametrize("name", NAMES)
def test_the_module_agrees_with_the_intrinsics(machine, cases, name):
    machine.run(cases, name)


def test_a_failure_without_stat_stops_with_its_message(cases):
    done = subprocess.run([cases, "no_stat"], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "sparsetune: no kernel 'nonesuch'" in done.stderr


def structs_of(source):
    """The components of each interoperable type that stands for a struct."""
    source = re.sub(r"!.*", "", source)
    types = re.findall(r"^type, bind\(C\) :: ((?:spt|c)_\w+)\n(.*?)^end type", source, re.M | re.S)
    return {name: re.findall(r"(?:::|,) (\w+)", body) for name, body in types}


def layout_in_fortran(structs, constants):
    lines = ["use sparsetune_bindings", "implicit none"]
    lines += [f"type({name}), target :: a_{name}" for name in structs]
    lines += [f"print *, '{name}', {name}" for name in constants]
    for name, fields in structs.items():
        lines.append(f"print *, '{name}', c_sizeof(a_{name})")
        for field in fields:
            it = f"a_{name}%{field}"
            lines += [
                f"print *, '{name}.{field}', transfer(c_loc({it}), 0_c_intptr_t) - &",
                f"  transfer(c_loc(a_{name}), 0_c_intptr_t), storage_size({it})/8",
            ]
            if name.endswith("options") and field != "size":
                lines.append(f"print *, '{name}.{field}=', transfer({it}, [0_c_int32_t])")
    return "\n".join([*lines, "end\n"])


def layout_in_c(structs, constants):
    lines = ["#include <sparsetune.h>", "#include <stdio.h>", "#include <string.h>"]
    lines += ["int main(void) {", "int32_t words[2];"]
    lines += [f'printf("{name} %d\\n", {name});' for name in constants]
    for name, fields in structs.items():
        struct = re.sub("^c_", "spt_", name)
        start = f"{struct.upper()}_INIT" if name.endswith("options") else "{0}"
        lines.append(f'{{ {struct} a = {start}; printf("{name} %zu\\n", sizeof a);')
        for field in fields:
            place = f"offsetof({struct}, {field}), sizeof a.{field}"
            lines.append(f'printf("{name}.{field} %zu %zu\\n", {place});')
            if name.endswith("options") and field != "size":
                lines += [
                    f"memcpy(words, &a.{field}, sizeof a.{field});",
                    f'printf("{name}.{field}= %d", words[0]);',
                    f'printf(sizeof a.{field} == 8 ? " %d\\n" : "\\n", words[1]);',
                ]
        lines.append("}")
    return "\n".join([*lines, "}\n"])


def test_the_types_constants_and_defaults_are_the_headers(machine, installed, compiled, tmp_path):
    def printed(program):
        lines = map(str.split, machine.run(program).splitlines())
        return {name: list(map(int, numbers)) for name, *numbers in lines}

    source = "".join(part.read_text() for part in installed.fortran.parent.glob("*.inc"))
    structs = structs_of(source)
    constants = re.findall(r"(SPT_\w+) = ", source)
    assert len(structs) >= 8
    assert "SPT_GMRES" in constants
    (tmp_path / "layout.f90").write_text(layout_in_fortran(structs, constants))
    (tmp_path / "layout.c").write_text(layout_in_c(structs, constants))
    machine.run("cc", "layout.c", *installed.flags, "-o", "layout", cwd=tmp_path)
    ours, theirs = printed(compiled(tmp_path / "layout.f90")), printed(tmp_path / "layout")

    for name, fields in structs.items():
        # C may have added to the end of these, but not into padding that Fortran leaves unset.
        if fields[0] == "size" or name == "c_solver_report":
            assert ours[name] == [sum(ours[f"{name}.{fields[-1]}"])], name
            assert ours.pop(name) <= theirs.pop(name), name
    theirs["spt_options.dense_order="] = theirs["SPT_COL_MAJOR"]
    assert ours == theirs
