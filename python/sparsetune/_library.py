"""Finds libsparsetune, and declares what the package uses of sparsetune.h."""

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from functools import cache
from pathlib import Path

SONAME = "libsparsetune.so.0"
VALUE_TYPES = {"float32": 1, "float64": 2, "complex64": 3, "complex128": 4}
HALF_TYPES = {"float16": 5, "bfloat16": 6}  # only for PyTorch's products
ALL_TYPES = VALUE_TYPES | HALF_TYPES
INDEX_TYPES = {("int32", "int32"): 0, ("int64", "int64"): 1, ("int64", "int32"): 2}
EFFORTS = {"predict": 0, "measure": 1}
ORDERS = {"C": 0, "F": 1}
SYMMETRIES = {"general": 0, "symmetric": 1, "hermitian": 2}
TRIANGLES = {"both": 0, "lower": 1, "upper": 2}
STORAGES = {"given": 0, "float32": 1, "bfloat16": 2}
METHODS = {"exact": 0, "jacobi": 1, "isai": 2}
ORDERINGS = {"natural": 0, "multicolour": 1}
KRYLOV_METHODS = {"cg": 0, "bicgstab": 1, "gmres": 2}
LOBPCG = 3
OUTCOMES = ("converged", "not converged", "breakdown", "inaccurate")
NOT_CONVERGED = 6  # a status
TRIANGULAR, ILU, IC = 0, 1, 2
ON_HOST, ON_DEVICE = 0, 1
NO_TRANSPOSE, TRANSPOSE, CONJUGATE_TRANSPOSE = 0, 1, 2


class Error(RuntimeError):
    """A failure for which Python has no exception of its own."""


class DeclinedError(Error):
    """A variant does not suit the matrix, an option the device, or a call the plan."""


class DeviceError(Error):
    """The device is absent or failed."""


class ConvergenceWarning(RuntimeWarning):
    """A solver fell short of its tolerance."""


EXCEPTIONS = {1: ValueError, 2: DeclinedError, 3: MemoryError, 4: DeviceError, 5: OSError}


class Sparse(ctypes.Structure):
    """spt_csr and spt_coo, which have one layout."""

    _fields_ = (
        ("rows", c_int64),
        ("cols", c_int64),
        ("nnz", c_int64),
        ("row_indices", c_void_p),
        ("col_idx", c_void_p),
        ("values", c_void_p),
        ("value_type", c_int),
        ("index_type", c_int),
        ("index_base", c_int),
        ("location", c_int),
    )


class Dense(ctypes.Structure):
    _fields_ = (
        ("rows", c_int64),
        ("cols", c_int64),
        ("ld", c_int64),
        ("values", c_void_p),
        ("order", c_int),
    )


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("effort", c_int),
        ("expected_calls", c_int64),
        ("variant", c_char_p),
        ("exclude_vendor", c_int),
        ("deterministic", c_int),
        ("memory_limit", c_int64),
        ("borrow", c_int),
        ("scalar_location", c_int),
        ("transpose", c_int),
        ("dense_order", c_int),
        ("dense_cols", c_int64),
        ("readable", c_int),
        ("reserved", c_int),
        ("blocks_only", c_int),
        ("constant_values", c_int),
        ("symmetry", c_int),
        ("triangle", c_int),
        ("storage", c_int),
        ("reserved_2", c_int),
    )


class InverseOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("kind", c_int),
        ("triangle", c_int),
        ("unit_diagonal", c_int),
        ("method", c_int),
        ("steps", c_int),
        ("fill_level", c_int),
        ("sweeps", c_int),
        ("ordering", c_int),
        ("shift", c_double),
    )


class SpgemmOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("expected_calls", c_int64),
        ("variant", c_char_p),
        ("memory_limit", c_int64),
        ("borrow", c_int),
        ("reserved", c_int),
    )


class Vectors(ctypes.Structure):
    _fields_ = (
        ("value_type", c_int),
        ("length", c_int64),
        ("count", c_int64),
        ("pitch", c_int64),
        ("scalar_location", c_int),
    )


class Epilogue(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        *((name, c_void_p) for name in ("b", "diagonal", "gamma", "u", "delta", "v", "w", "dot")),
    )


ApplyFunction = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)
MonitorFunction = ctypes.CFUNCTYPE(c_int, c_void_p, c_int64, c_double)


class SolverOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("method", c_int),
        ("restart", c_int),
        ("preconditioner", c_char_p),
        ("rtol", c_double),
        ("atol", c_double),
        ("max_iterations", c_int),
        ("check_every", c_int),
        ("expected_solves", c_int64),
        ("precondition", ApplyFunction),
        ("precondition_user", c_void_p),
        ("monitor", MonitorFunction),
        ("monitor_user", c_void_p),
        ("eigenvalues", c_int),
        ("reserved", c_int),
    )


class SolverReport(ctypes.Structure):
    _fields_ = (
        ("outcome", c_int),
        ("reason", c_char_p),
        ("product", c_char_p),
        ("preconditioner", c_char_p),
        ("fallback", c_char_p),
        ("iterations", c_int64),
        ("products", c_int64),
        ("rhs_norm", c_double),
        ("tolerance", c_double),
        ("true_residual", c_double),
        ("residuals", POINTER(c_double)),
    )


# The result, then the arguments.
SIGNATURES: dict[str, tuple[type | None, list[type]]] = {
    "spt_version": (c_char_p, []),
    "spt_last_error": (c_char_p, []),
    "spt_context_create": (c_int, [c_void_p, c_char_p]),
    "spt_context_set_stream": (c_int, [c_void_p, c_void_p]),
    "spt_context_set_threads": (c_int, [c_void_p, c_int]),
    "spt_context_load_profile": (c_int, [c_void_p, c_char_p]),
    "spt_context_destroy": (None, [c_void_p]),
    "spt_plan_create": (c_int, [c_void_p] * 4),
    "spt_plan_create_coo": (c_int, [c_void_p] * 4),
    "spt_spmv": (c_int, [c_void_p] * 5),
    "spt_spmv_fused": (c_int, [c_void_p] * 6),
    "spt_spmm": (c_int, [c_void_p, c_void_p, c_int, c_void_p, c_void_p, c_void_p]),
    "spt_plan_create_inverse": (c_int, [c_void_p] * 5),
    "spt_plan_create_preconditioner": (c_int, [c_void_p] * 3 + [c_char_p, c_void_p]),
    "spt_plan_solve": (c_int, [c_void_p] * 4),
    "spt_plan_solve_dense": (c_int, [c_void_p] * 4),
    "spt_plan_size": (c_int, [c_void_p] * 4),
    "spt_plan_read_csr": (c_int, [c_void_p] * 4 + [c_int] * 3),
    "spt_plan_read_order": (c_int, [c_void_p] * 2),
    "spt_plan_update_values": (c_int, [c_void_p, c_void_p, c_int]),
    "spt_plan_variant": (c_char_p, [c_void_p]),
    "spt_plan_vector_variant": (c_char_p, [c_void_p]),
    "spt_plan_source": (c_char_p, [c_void_p]),
    "spt_plan_save_profile": (c_int, [c_void_p, c_char_p]),
    "spt_plan_bytes": (c_int64, [c_void_p]),
    "spt_plan_destroy": (None, [c_void_p]),
    "spt_spgemm_create": (c_int, [c_void_p] * 5),
    "spt_spgemm_create_galerkin": (c_int, [c_void_p] * 5),
    "spt_spgemm_size": (c_int, [c_void_p] * 4),
    "spt_spgemm_read_pattern": (c_int, [c_void_p] * 3 + [c_int] * 3),
    "spt_spgemm_compute": (c_int, [c_void_p] * 4),
    "spt_spgemm_variant": (c_char_p, [c_void_p]),
    "spt_spgemm_bytes": (c_int64, [c_void_p]),
    "spt_spgemm_destroy": (None, [c_void_p]),
    "spt_sddmm_plan_create": (c_int, [c_void_p] * 4),
    "spt_sddmm": (c_int, [c_void_p] * 6),
    "spt_sddmm_plan_bytes": (c_int64, [c_void_p]),
    "spt_sddmm_plan_destroy": (None, [c_void_p]),
    "spt_csr_copy": (c_int, [c_void_p, c_char_p, *[c_void_p] * 3]),
    "spt_coo_copy": (c_int, [c_void_p, c_char_p, *[c_void_p] * 3]),
    "spt_csr_spmm": (c_int, [c_void_p, c_int, *[c_char_p] * 3]),
    "spt_coo_spmm": (c_int, [c_void_p, c_int, *[c_char_p] * 3]),
    "spt_vec_scal": (c_int, [c_void_p] * 5),
    "spt_solver_create": (c_int, [c_void_p] * 5),
    "spt_solver_create_matrix_free": (c_int, [c_void_p, c_void_p, c_int64, c_int, *[c_void_p] * 3]),
    "spt_solver_solve": (c_int, [c_void_p] * 4),
    "spt_solver_eigenpairs": (c_int, [c_void_p] * 4),
    "spt_solver_last_report": (POINTER(SolverReport), [c_void_p]),
    "spt_solver_update_values": (c_int, [c_void_p, c_void_p, c_int]),
    "spt_solver_set_tolerances": (c_int, [c_void_p, c_double, c_double, c_int]),
    "spt_solver_bytes": (c_int64, [c_void_p]),
    "spt_solver_destroy": (None, [c_void_p]),
}


def _under(prefix: Path) -> list[Path]:
    return [prefix / "lib", prefix / "lib64", *prefix.glob("lib/*-linux-gnu")]


def package_folders() -> list[Path]:
    """One, but two after `pip install -e`: the sources', and that of what was built."""
    return [Path(folder).resolve() for folder in sys.modules["sparsetune"].__path__]


def _folders() -> Iterator[Path]:
    package = Path(__file__).resolve().parent
    yield from (folder / "lib" for folder in package_folders())  # a wheel
    if build := os.environ.get("SPARSETUNE_BUILD"):
        yield Path(build)
    if package.parent.name == "python":  # a bundle, or a checkout
        yield from (package.parents[1], package.parents[1] / "build")
    if len(package.parents) > 3 and package.parents[2].name in ("share", "lib", "lib64"):
        yield from _under(package.parents[3])  # installed together
    yield from _under(Path(sys.prefix))
    if program := shutil.which("sparsetune"):
        folder = Path(program).resolve().parent
        yield from (folder, *_under(folder.parent))


@cache
def library_path() -> str:
    """The file of the C library; a bare name if it is left to the system's loader."""
    if named := os.environ.get("SPARSETUNE_LIBRARY"):
        return str(Path(named).absolute())
    files = (folder / name for folder in _folders() for name in (SONAME, "libsparsetune.so"))
    return next((str(file.absolute()) for file in files if os.access(file, os.R_OK)), SONAME)


@cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(library_path())
        for name, (result, arguments) in SIGNATURES.items():
            function = getattr(loaded, name)
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as error:
        library_path.cache_clear()
        raise Error(
            f"cannot load libsparsetune: {error}; build or install it, "
            "or name its file in SPARSETUNE_LIBRARY"
        ) from None
    return loaded


def version() -> str:
    """The C library's version, as "major.minor.patch"."""
    return str(library().spt_version().decode())


def check(status: int) -> None:
    if status:
        raise EXCEPTIONS.get(status, Error)(os.fsdecode(library().spt_last_error()))


def c_string(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a null character")
    return encoded
