"""Brings the values of an update into the order of the matrix that was planned."""

from typing import Any

from . import _matrix
from ._arrays import Array
from ._context import Context
from ._matrix import Matrix
from ._watch import Watch


class Layout:
    def __init__(self, matrix: Matrix, watch: Watch) -> None:
        self._arrays, self.shape, self._watch = matrix.arrays, tuple(matrix.data.shape), watch
        self.reordering: tuple[Matrix, Array] | None = None  # the last that an update brought

    def data_from(self, values: Any, planned: Matrix | None, context: Context) -> Array:
        """From an array or a matrix, in its own type. `planned` has the pattern, if it was kept."""
        arrays = self._arrays
        arrays.check_untracked("values", values)  # before a tracer meets the matrix's indices
        matrix = values if _matrix.arrays_for(values) else self._owner_of(values, planned)
        if matrix is not None:
            given = _matrix.read(matrix, any_type=True)
            arrays.check("the matrix's data", given.data)
            if planned is None:
                raise TypeError(
                    "with transposable=False there is no pattern to compare; pass the values alone"
                )
            with context.turn():
                values = self._data_of(given, planned)
        arrays.check("values", values)
        if tuple(values.shape) != self.shape:
            raise ValueError(
                f"values has shape {tuple(values.shape)}, but the matrix's had {self.shape}"
            )
        return values

    def _owner_of(self, values: Array, planned: Matrix | None) -> Any:
        """None if the planned order still holds; else the matrix that gives theirs."""
        if not self._watch.has_changed():
            return None
        matrix, can_compare = self._watch.matrix(), planned is not None
        if can_compare and values is getattr(matrix, "data", None):
            return matrix
        raise ValueError(
            "the matrix's entries have moved since it was planned, so the order of these values is "
            "unknown (SciPy and CuPy sort a matrix in place, even in A.sum()); "
            + ("pass a matrix, as in update_values(2 * A), or " if can_compare else "")
            + "call A.sum_duplicates() before planning"
        )

    def _data_of(self, given: Matrix, planned: Matrix) -> Array:
        is_alike = planned.has_pattern_of(given)
        if is_alike and (planned.places is not None or tuple(given.data.shape) == self.shape):
            return given.data
        if self.reordering is None or not self.reordering[0].has_pattern_of(given):
            if (positions := planned.positions_of(given)) is None:
                raise ValueError(
                    "the matrix has another pattern, or as diagonals another order of entries; "
                    "plan it anew"
                )
            self.reordering = given.pattern(), positions
        positions = self.reordering[1]
        data = self._arrays.empty(self.shape, given.data.dtype)
        data[...] = 0  # in the repeats that were added up
        entries = _matrix.entries_of(self._arrays, given.data, None)
        data.reshape(-1)[positions] = entries[: len(positions)]
        return data
