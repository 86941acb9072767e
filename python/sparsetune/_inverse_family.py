"""The library's objects behind a triangular solve or a factorisation."""

from ctypes import byref, c_int64, c_void_p
from dataclasses import replace
from importlib import import_module
from typing import Any

from ._arrays import Array
from ._family import VECTORS, Family, Form, Operand
from ._library import INDEX_TYPES, ON_HOST, Dense, Options, SolveOptions, check
from ._matrix import Matrix
from ._options import Settings


class InverseFamily(Family):
    """A family whose plans apply an inverse. The library takes only CSR for those."""

    operand_name = "b"

    def __init__(self, matrix: Matrix, solve: SolveOptions, settings: Settings) -> None:
        self.solve = solve
        with matrix.arrays.on_device():
            self._as_csr = None if matrix.is_csr else matrix.compressed()
        super().__init__(matrix, settings.options, settings.profile, settings.threads)

    def _kind(self, operand: Operand) -> Operand:
        return VECTORS

    def _values_for(self, form: Form, entries: Array) -> Array:
        if self._as_csr is not None:
            entries = entries[self._as_csr[2]]
        return super()._values_for(form, entries)

    def _create(self, matrix: Matrix, values: Array, options: Options) -> c_void_p:
        if self._as_csr is not None:
            row_ptr, col_idx, _ = self._as_csr
            matrix = replace(matrix, is_csr=True, row_indices=row_ptr, col_idx=col_idx)
        handle, described = c_void_p(), matrix.described(values)
        inputs = byref(described), byref(self.solve), byref(options)
        check(self.c.spt_plan_create_inverse(byref(handle), self._context, *inputs))
        return handle

    def run(self, handle: c_void_p, alpha: Any, b: Dense, beta: Any, c: Dense) -> None:
        if b.cols == 1:
            check(self.c.spt_plan_solve(handle, alpha, b.values, c.values))
        else:
            check(self.c.spt_plan_solve_dense(handle, alpha, byref(b), byref(c)))

    def _write_all(self, data: Array) -> None:
        """A plan in another form or precision may break down where the first ones did not."""
        for done, target in enumerate(self._converted):
            try:
                self._write([target], data)
            except BaseException:
                if self.matrix is not None:  # without it, there is only one plan
                    self._write(self._converted[:done], self.matrix.data)
                raise

    def total_nbytes(self) -> int:
        return super().total_nbytes() + sum(array.nbytes for array in self._as_csr or ())

    def read_factors(self, form: Form, value_type: str) -> Any:
        """A SciPy CSR array with U and the rest of L, or with IC's L."""
        np, nnz, rows = import_module("numpy"), c_int64(), self.shape[0]
        with self.turn():
            handle = self.handle(form, VECTORS)
            check(self.c.spt_plan_size(handle, None, None, byref(nnz)))
            row_ptr, col_idx = np.zeros(rows + 1, "int32"), np.empty(nnz.value, "int32")
            values = np.empty(nnz.value, value_type)
            addresses = (array.ctypes.data for array in (row_ptr, col_idx, values))
            index_type = INDEX_TYPES["int32", "int32"]
            check(self.c.spt_plan_read_csr(handle, *addresses, index_type, 0, ON_HOST))
        return import_module("scipy.sparse").csr_array((values, col_idx, row_ptr), self.shape)

    def read_order(self, form: Form) -> Any:
        order = import_module("numpy").empty(self.shape[0], "int64")
        with self.turn():
            check(self.c.spt_plan_read_order(self.handle(form, VECTORS), order.ctypes.data))
        return order

    def close(self) -> None:
        super().close()
        self._as_csr = None
