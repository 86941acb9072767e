import shlex
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.packaging.routes import QUICKLY, ROOT, Machine


@pytest.fixture(scope="session")
def machine(build, tmp_path_factory):
    if not (ROOT / ".git").exists() or not all(map(shutil.which, ("cmake", "git", "make"))):
        pytest.skip("packages are made from a git checkout, with CMake and make")
    if b"__asan_init" in (build / "sparsetune").read_bytes():
        pytest.skip("these tests make builds of their own, without the sanitizers")
    pytest.importorskip("matplotlib")
    return Machine(tmp_path_factory.mktemp("machine"), build / "tests/packaging-ccache")


@pytest.fixture(scope="session")
def installed(machine, build):
    """The build under test in a prefix, and what pkg-config says of it."""
    prefix = machine.home / "installed"
    machine.run("cmake", "--install", build, "--prefix", prefix)
    (package,) = prefix.glob("lib*/pkgconfig/sparsetune.pc")
    flags = shlex.split(machine.run("pkg-config", "--cflags", "--libs", package))
    return SimpleNamespace(
        prefix=prefix,
        flags=[*flags, f"-Wl,-rpath,{package.parents[1]}"],
        fortran=Path(machine.run("pkg-config", "--variable=fortran", package).strip()),
    )


@pytest.fixture(scope="session")
def repository(machine):
    """The URL of a repository that has the working tree as it is now."""
    folder = machine.home / "origin"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=", "-c"]
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Sources"]):
        machine.run(*git, "commit.gpgsign=false", *words)
    return folder.as_uri()


@pytest.fixture(scope="session")
def made(machine, repository):
    """A folder with what one CMake build gives: the prefix, moved since, and CPack's packages."""
    clone, made = machine.home / "clone", machine.home / "made"
    machine.run("git", "clone", repository, clone)
    machine.run("cmake", "-S", clone, "-B", clone / "build", *QUICKLY)
    machine.run("cmake", "--build", clone / "build")
    machine.run("cmake", "--install", clone / "build", "--prefix", made / "staged")
    machine.run("cpack", "-B", made, cwd=clone / "build")
    (made / "staged").rename(made / "prefix")
    shutil.rmtree(made / "_CPack_Packages")
    shutil.rmtree(clone)
    return made
