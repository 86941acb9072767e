"""The library's objects behind a triangular solve, a factorisation or a preconditioner."""

import re
from ctypes import byref, c_void_p
from importlib import import_module
from typing import Any

from ._arrays import Array, type_name
from ._family import VECTORS, Family, Form, Operand
from ._library import IC, ILU, METHODS, SYMMETRIES, Dense, InverseOptions, Options, c_string, check
from ._matrix import Matrix
from ._options import Settings
from ._watch import Watch


class InverseFamily(Family):
    """A family whose plans apply an inverse. The library takes only CSR for those."""

    operand_name = "b"
    _csr: Matrix | None  # the pattern of triplets
    _order: Array  # each of its entries' triplet

    def __init__(
        self, matrix: Matrix, watch: Watch, settings: Settings, how: InverseOptions | str
    ) -> None:
        """`how` may be a preconditioner's name. A one-sided inverse has no exact transpose."""
        self._how = how
        if isinstance(how, str):
            kind, symmetry = how.partition(":")[0], settings.options.symmetry
            is_real = not type_name(matrix.data).startswith("complex")
            is_declared = symmetry == SYMMETRIES["hermitian"] or (symmetry and is_real)
            self.is_hermitian = kind in ("ic0", "chebyshev") or (kind == "isai" and is_declared)
            self.is_one_sided = kind == "isai" or bool(re.search(r"sweeps=0*[1-9]", how))
        else:
            self.is_hermitian = how.kind == IC
            self.is_one_sided = how.kind == ILU and (
                how.method == METHODS["isai"] or how.sweeps > 0
            )
        with matrix.arrays.on_device():
            self._csr, self._order = (None, None) if matrix.is_csr else matrix.compressed()
        super().__init__(matrix, watch, settings)

    def _kind(self, operand: Operand) -> Operand:
        return VECTORS

    def _values_for(self, form: Form, entries: Array) -> Array:
        return super()._values_for(form, entries if self._csr is None else entries[self._order])

    def _create(self, matrix: Matrix, values: Array, options: Options) -> c_void_p:
        handle, described = c_void_p(), (self._csr or matrix).described(values)
        inputs = byref(handle), self.context, byref(described)
        if isinstance(how := self._how, str):
            check(self.c.spt_plan_create_preconditioner(*inputs, c_string(how), byref(options)))
        else:
            check(self.c.spt_plan_create_inverse(*inputs, byref(how), byref(options)))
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
        kept = () if (csr := self._csr) is None else (csr.row_indices, csr.col_idx, self._order)
        return super().total_nbytes() + sum(array.nbytes for array in kept)

    def read_factors(self, form: Form) -> Any:
        """A SciPy CSR array with U and the rest of L, or with IC's L."""
        with self.turn():
            parts = self._read_csr(self.handle(form, VECTORS), self.dtype_of(form))
            on_host = tuple(map(self.arrays.on_host, parts))
        return import_module("scipy.sparse").csr_array(on_host, self.shape)

    def read_order(self, form: Form) -> Any:
        order = import_module("numpy").empty(self.shape[0], "int64")
        with self.turn():
            check(self.c.spt_plan_read_order(self.handle(form, VECTORS), order.ctypes.data))
        return order

    def close(self) -> None:
        super().close()
        self._csr = self._order = None
