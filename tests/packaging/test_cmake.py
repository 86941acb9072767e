"""cmake --install and CPack, and the projects that use the result."""

import re
import shlex
import shutil

import pytest

from tests.packaging.routes import CONSUMER, PRODUCT, QUICKLY

STRICTLY = ["-Wall", "-Wextra", "-Werror", "-pedantic-errors"]


@pytest.fixture
def prefix(made):
    return made / "prefix"


@pytest.fixture
def lib(prefix):
    return next(prefix.glob("lib*/libsparsetune.so")).parent


def test_an_installed_program_works(machine, prefix, tmp_path):
    machine.work(prefix / "bin/sparsetune", tmp_path)
    assert "BSD 3-Clause" in (prefix / "share/doc/sparsetune/LICENSE").read_text()
    assert (prefix / "share/man/man1/sparsetune.1").read_text().startswith(".TH SPARSETUNE 1")
    assert "complete -F" in (prefix / "share/bash-completion/completions/sparsetune").read_text()


def test_the_libraries_export_only_their_own_names(machine, prefix, lib):
    def symbols(*arguments):
        lines = machine.run("nm", "--defined-only", *arguments).splitlines()
        return {words[2] for words in map(str.split, lines) if len(words) == 3}

    headers = "".join(header.read_text() for header in (prefix / "include").iterdir())
    declared = set(re.findall(r"^SPT_API [^(]*?(spt_\w+)\(", headers, re.MULTILINE))
    assert "spt_spmv" in declared
    assert symbols("--dynamic", lib / "libsparsetune.so") == declared
    archived = symbols("--extern-only", lib / "libsparsetune.a")
    assert declared <= archived
    assert [name for name in archived if not name.startswith(("spt_", ".gomp_"))] == []
    assert "[libsparsetune.so.0]" in machine.run("readelf", "-d", lib / "libsparsetune.so")


@pytest.mark.parametrize("compiler", ["cc -xc -std=c11", "c++ -xc++ -std=c++17"])
def test_each_header_compiles_alone_and_without_cuda(machine, prefix, compiler, tmp_path):
    headers = [header.name for header in (prefix / "include").glob("*.h")]
    assert {"sparsetune.h", "sparsetune_kernel.h"} <= set(headers)
    for header in headers:
        (tmp_path / "alone").write_text(f"#include <{header}>\nextern spt_vectors shape;\n")
        command = [*compiler.split(), *STRICTLY, f"-I{prefix}/include", tmp_path / "alone"]
        machine.run(*command, "-fsyntax-only")
        assert not re.search(r"/(cuda|cusparse)\w*\.h", machine.run(*command, "-M"))


@pytest.mark.parametrize("language", ["C", "CXX"])
def test_find_package_gives_both_libraries(machine, prefix, language, tmp_path):
    built = machine.build_consumer(tmp_path, language, f"-DCMAKE_PREFIX_PATH={prefix}")
    for kind in ("shared", "static"):
        assert machine.run(built / kind) == PRODUCT
        assert ("libsparsetune.so.0" in machine.needs(built / kind)) == (kind == "shared")


@pytest.mark.parametrize("module", ["sparsetune", "sparsetune-static"])
def test_pkg_config_gives_both_libraries(machine, lib, module, tmp_path):
    flags = machine.run(
        "pkg-config", "--cflags", "--libs", module, PKG_CONFIG_PATH=lib / "pkgconfig"
    )
    program = tmp_path / "multiply"
    machine.run("cc", CONSUMER / "multiply.c", "-o", program, *shlex.split(flags))
    assert machine.run(program, LD_LIBRARY_PATH=lib) == PRODUCT
    assert ("libsparsetune.so.0" in machine.needs(program)) == (module == "sparsetune")


def test_the_tarball_works_anywhere_on_its_own_shared_objects(machine, made, tmp_path):
    machine.run("tar", "-xf", *made.glob("*.tar.gz"), cwd=tmp_path)
    (unpacked,) = tmp_path.iterdir()
    moved = unpacked.rename(tmp_path / "moved here")
    machine.work(moved / "bin/sparsetune", tmp_path)
    needs = machine.needs(moved / "bin/sparsetune")
    rare = [needs[name] for name in needs if re.search("bench|colamd|jansson|sqlite|suite", name)]
    assert rare
    assert all(file.is_relative_to(moved) for file in rare)


@pytest.fixture
def deb(made):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("there is no dpkg-shlibdeps")
    return next(made.glob("*.deb"))


def test_the_deb_names_what_it_needs_and_carries_none_of_it(machine, deb):
    depends = machine.run("dpkg-deb", "--field", deb, "Depends")
    for name in ("libbenchmark", "libjansson4", "libsqlite3-0 (>= 3.35)"):
        assert name in depends
    assert "python3-matplotlib" in machine.run("dpkg-deb", "--field", deb, "Recommends")
    shared_objects = re.findall(r"/(lib[\w-]+)\.so", machine.run("dpkg-deb", "--contents", deb))
    assert set(shared_objects) == {"libsparsetune", "libsparsetune-internal"}


def test_the_deb_installs_works_and_is_purged_without_a_trace(machine, deb, tmp_path):
    """In a root of its own, which has this machine's list of packages to meet the Depends."""
    root, tools = tmp_path / "root", tmp_path / "tools"
    for folder in (root / "var/lib/dpkg/info", root / "var/lib/dpkg/updates", tools):
        folder.mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", root / "var/lib/dpkg")
    (tools / "ldconfig").symlink_to(shutil.which("true"))  # the real one would act on this machine
    path = f"{tools}:{machine.environment['PATH']}:/usr/sbin:/sbin"
    dpkg = ["dpkg", f"--root={root}", f"--log={tmp_path}/log", "--no-triggers"]
    dpkg += ["--force-script-chrootless", "--force-not-root"]
    machine.run(*dpkg, "--install", deb, PATH=path)
    machine.work(root / "usr/bin/sparsetune", tmp_path)
    machine.run(*dpkg, "--purge", "sparsetune", PATH=path)
    assert not (root / "usr").exists()


def test_fetch_content_gives_the_library_alone_and_the_program_if_asked(
    machine, repository, tmp_path
):
    home = machine.home / "fetching"
    options = [*QUICKLY, f"-DSOURCES={repository}", f"-DCLONE={home / 'clone'}"]
    built = machine.build_consumer(home, "C", *options)
    assert machine.run(built / "shared") == machine.run(built / "static") == PRODUCT
    looked_for = re.findall(r"^\w+(?=:)", (built / "CMakeCache.txt").read_text(), re.MULTILINE)
    assert "JANSSON_LIBRARY" in looked_for
    assert not re.findall("sqlite|benchmark|python|cmocka", " ".join(looked_for).lower())

    machine.build_consumer(home, "C", "-DSPARSETUNE_PROGRAM=ON")
    machine.run("cmake", "--install", built, "--prefix", tmp_path / "prefix")
    shutil.rmtree(home)
    machine.work(tmp_path / "prefix/bin/sparsetune", tmp_path)


def test_a_fetching_projects_own_warnings_do_not_stop_the_build(machine, repository, tmp_path):
    options = ["-DLANGUAGE=C", f"-DSOURCES={repository}", f"-DCLONE={tmp_path / 'clone'}"]
    fussy = "-DCMAKE_C_FLAGS=-Werror -Wdeclaration-after-statement"
    machine.run("cmake", "-S", CONSUMER, "-B", tmp_path / "build", *QUICKLY, *options, fussy)
    machine.run("cmake", "--build", tmp_path / "build", "--target", "spt_core")
