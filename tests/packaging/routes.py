"""A user's machine, on which the routes of installing are tried.

Each route builds from a clone of its own, which is deleted with its build before the result runs.
"""

import fcntl
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CONSUMER = Path(__file__).with_name("consumer")
ADAPTERS = Path(__file__).with_name("adapters")
EXAMPLES = ROOT / "examples"
PRODUCT = "210 300\n"  # what consumer/multiply.c must print
QUICKLY = [
    "-DSPARSETUNE_CUDA=OFF",
    "-DSPARSETUNE_MKL=OFF",
    "-DSPARSETUNE_TESTS=OFF",
    "-DCMAKE_BUILD_TYPE=Debug",
    "-DCMAKE_C_FLAGS_DEBUG=-O0",
    "-DCMAKE_CXX_FLAGS_DEBUG=-O0",
]
# What would lead a route back to the checkout or its build.
FORGOTTEN = ("SPARSETUNE_", "PYTHON", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "GIT_")


class Machine:
    def __init__(self, home, cache):
        self.home = home
        self.lock = cache.with_suffix(".lock")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(FORGOTTEN)}
        self.environment |= {
            "OMP_WAIT_POLICY": "passive",
            "TMPDIR": str(home),
            "CMAKE_BUILD_PARALLEL_LEVEL": os.environ.get("SPARSETUNE_JOBS", str(os.cpu_count())),
            # make compiles in each folder's own build folder, so the relative paths, and with them
            # ccache's keys, are the same even inside another project.
            "CMAKE_GENERATOR": "Unix Makefiles",
            "CC": os.environ.get("CC", "cc"),  # pip's own choice has another name
            "CXX": os.environ.get("CXX", "c++"),
            "CCACHE_BASEDIR": str(home),
            "CCACHE_DIR": str(cache),
            "CCACHE_DEPEND": "1",  # a miss is then not preprocessed twice
        }
        if shutil.which("ccache"):
            self.environment |= {f"CMAKE_{x}_COMPILER_LAUNCHER": "ccache" for x in ("C", "CXX")}

    def run(self, *command, cwd=None, **variables):
        """Gives the standard output of a command that must succeed."""
        with self.lock.open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # builds side by side would both miss in the cache
            done = subprocess.run(
                list(map(str, command)),
                cwd=cwd or self.home,
                env=self.environment | {name: str(value) for name, value in variables.items()},
                capture_output=True,
                text=True,
                check=False,
            )
        assert done.returncode == 0, f"{shlex.join(done.args)}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def build_consumer(self, folder, language, *options):
        shutil.copytree(CONSUMER, folder, dirs_exist_ok=True)
        self.run("cmake", "-S", folder, "-B", folder / "build", f"-DLANGUAGE={language}", *options)
        self.run("cmake", "--build", folder / "build")
        return folder / "build"

    def needs(self, binary):
        """The shared objects that it loads, by name."""
        lines = (line.strip().split(" => ") for line in self.run("ldd", binary).splitlines())
        return {x[0]: Path(x[1].rsplit(" (", 1)[0]).resolve() for x in lines if len(x) == 2}

    def work(self, program, folder, python=sys.executable):
        """Runs bench, tune, select and report."""

        def sparsetune(*arguments):
            return self.run(program, *arguments, cwd=folder, SPARSETUNE_PYTHON=python)

        matrix = "gen:stencil5,n=20"
        sparsetune("bench", matrix, "--kernels", "coo")
        sparsetune("tune")
        choice = json.loads(sparsetune("select", matrix, "--profile", "profile.json", "--json"))
        assert (choice["source"], choice["variant"].split(":")[0]) == ("profile", "coo")
        sparsetune("report")
        assert "stencil5" in (folder / "report/index.html").read_text()
        assert list((folder / "report/figures").glob("*.png"))
