"""What a PyTorch plan has in common with its transposes, and how that is moved and pickled."""

import os
import weakref
from dataclasses import replace
from typing import Any

from . import _torch_ops
from ._arrays import Array
from ._library import Options
from ._matrix import Matrix
from ._options import Settings
from ._torch import TorchArrays
from ._torch_kernels import HALVES, Kernels, plan_again


def _replanned(matrix: Matrix, settings: Settings, keeps_variant: bool) -> Kernels:
    """A profile may have stayed on another machine."""
    options, profile = Options.from_buffer_copy(settings.options), settings.profile
    options.variant = settings.options.variant if keeps_variant else None
    profile = profile if profile is not None and os.access(profile, os.R_OK) else None
    settings = settings._replace(options=options, profile=profile)
    return Kernels(plan_again(matrix, settings), settings)


class Shared:
    def __init__(self, kernels: Kernels, data_shape: tuple[int, ...]) -> None:
        options = kernels.settings.options
        self.is_as_given = not (options.symmetry or options.storage)
        self.data_shape = data_shape
        self.scale: Array | None = None  # of every value that the caller gives
        self.tracked: Array | None = None  # the plan's values, if they require a gradient
        self.plans: weakref.WeakSet[Any] = weakref.WeakSet()  # which follow a move
        self._take(kernels)

    def _take(self, kernels: Kernels) -> None:
        self.kernels = kernels
        self._number, self.key = _torch_ops.new_key(kernels)

    def check_as_given(self) -> None:
        if not self.is_as_given:
            raise ValueError(
                "the plan was made with symmetry or storage, so its values can have no derivative "
                "and cannot come with a product"
            )

    def scaled(self, values: Array) -> Array:
        if tuple(values.shape) != self.data_shape:
            raise ValueError(
                f"values has shape {tuple(values.shape)}, but the matrix's had {self.data_shape}"
            )
        return values if self.scale is None else values * self.scale

    def track(self, values: Array) -> None:
        self.check_as_given()
        self.tracked = values.clone()

    def will_update(self) -> None:
        """What still holds the key, such as a backward pass to come, keeps the present values."""
        number, matrix = self._number, self.kernels.family.matrix
        self._take(self.kernels)
        if (held := _torch_ops.keyed.get(number)) is not None and matrix is not None:
            held.values = matrix.data.clone()

    def move(self, device: Any, dtype: Any) -> None:
        matrix = self.kernels.matrix()
        data = matrix.data.to(device, dtype)
        moved = replace(
            matrix,
            arrays=TorchArrays(data),
            row_indices=matrix.row_indices.to(device),
            col_idx=matrix.col_idx.to(device),
            data=data,
        )
        # A variant belongs to a kind of device, and few have the half types.
        is_alike = data.is_cpu == matrix.data.is_cpu
        is_alike &= dtype not in HALVES or matrix.data.dtype in HALVES
        self._take(_replanned(moved, self.kernels.settings, is_alike))
        self.scale, self.tracked = (
            None if each is None else each.to(device, dtype) for each in (self.scale, self.tracked)
        )
        for plan in list(self.plans):
            plan._follow(plan._form)

    def __getstate__(self) -> dict[str, Any]:
        m, (options, profile, threads, _) = self.kernels.matrix(), self.kernels.settings
        return {
            "matrix": (m.shape, m.is_csr, m.row_indices, m.col_idx, m.data),
            "options": {field[0]: getattr(options, field[0]) for field in Options._fields_},
            "context": (profile, threads),
            "was_on_cpu": m.data.is_cpu,
            "scale": self.scale,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        (profile, threads), data = state["context"], state["matrix"][-1]
        settings = Settings(Options(**state["options"]), profile, threads, True)
        matrix = Matrix(TorchArrays(data), *state["matrix"])
        kernels = _replanned(matrix, settings, state["was_on_cpu"] == data.is_cpu)
        Shared.__init__(self, kernels, tuple(data.shape))
        self.scale = state["scale"]
