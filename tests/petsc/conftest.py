import os
import re
import shutil
import subprocess

import pytest

from tests.petsc.reading import TRACE

# Open MPI, as root and on few cores, through shared memory and loopback alone.
LOCAL_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "HWLOC_COMPONENTS": "-gl,-opencl",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_WAIT_POLICY": "passive",
}


@pytest.fixture(scope="session")
def petsc(build, tmp_path_factory):
    """Runs a program of this folder's or a tutorial, with the plug-in loaded unless `plain`.

    Returns what it printed, and then any traces. PETSc checks that all of its memory is freed.
    With `fails=None` it only says whether the program ran.
    """
    plugin = build / "libsparsetune_petsc.so"
    if not plugin.is_file():
        pytest.skip("the build has no PETSc")
    home = tmp_path_factory.mktemp("petsc")

    def run(name, options="", ranks=1, plain=False, fails=False, env=None, cwd=home):
        command = [build / "tests/petsc" / name, *options.split(), "-skip_petscrc", "-malloc_dump"]
        if not command[0].is_file():
            assert "_ex" in name, f"{name} was not built"
            pytest.skip("PETSc's examples are not installed")
        if ranks > 1 and not shutil.which("mpiexec"):
            pytest.skip("there is no mpiexec")
        launcher = ["mpiexec", "-n", str(ranks)] if ranks > 1 else []
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("SPARSETUNE_")}
        done = subprocess.run(
            [*launcher, *command, *([] if plain else ["-dll_append", plugin])],
            env={**inherited, **LOCAL_MPI, **(env or {})},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
            check=False,
        )
        traces = ""
        for trace in cwd.glob("trace.*"):
            traces += trace.read_text()
            trace.unlink()
        if fails is None:
            return done.returncode == 0
        assert (done.returncode != 0) == fails, done.stdout
        assert fails or "bytes" not in done.stdout or "-log_view" in options, done.stdout
        assert fails or ("Event begin: MatMult" in traces) == (TRACE in options), done.stdout
        return done.stdout + traces

    return run


@pytest.fixture(scope="session")
def precision(petsc):
    """The name of PETSc's scalars in `bench`."""
    log = petsc("runs", "-runs 1 -log_view", plain=True)
    sizes = ("Compiled with single precision" in log, re.search(r"PetscScalar\) (\d+)", log)[1])
    return {(True, "4"): "f32", (True, "8"): "c64", (False, "8"): "f64"}.get(sizes, "c128")
