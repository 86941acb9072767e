"""Products, and triangular solves, with operands of any layout."""

from ctypes import c_double, c_float
from typing import Any

from ._arrays import Array, Arrays, name_of, type_name
from ._family import VECTORS, Family, Form, Operand
from ._library import ORDERS, Dense


def scalar(name: str, value: complex, value_type: str) -> Any:
    """A real scalar is the first half of a complex one."""
    number = complex(value)
    if number.imag != 0 and not value_type.startswith("complex"):
        raise TypeError(f"{name} is complex, but the plan holds {value_type}")
    part = c_double if value_type in ("float64", "complex128") else c_float
    return (part * 2)(number.real, number.imag)


def check_array(arrays: Arrays, dtype: Any, name: str, array: Array) -> None:
    arrays.check(name, array)
    if array.dtype != dtype:
        held = name_of(dtype)
        raise TypeError(
            f"{name} holds {type_name(array)}, but the plan holds {held}; convert one of them"
        )


def vector(arrays: Arrays, name: str, given: Any, rows: int) -> Array:
    """An operand as solvers take one: a vector or a single column, or for SciPy a list."""
    arrays.check(name, array := arrays.from_solver(given))
    if tuple(array.shape) not in ((rows,), (rows, 1)):
        raise ValueError(
            f"{name} has shape {tuple(array.shape)}, but must have ({rows},) or ({rows}, 1)"
        )
    return array


def rounded(arrays: Arrays, name: str, array: Array, dtype: Any) -> Array:
    if "complex" in type_name(array) and "complex" not in name_of(dtype):
        raise TypeError(f"{name} is complex, but the system is real; make A or b complex")
    return arrays.convert(array, dtype)


def _block(arrays: Arrays, array: Array) -> Dense | None:
    """The array where it lies, or None if the library cannot take it so."""
    strides = arrays.strides(array)
    if strides is None:
        return None
    rows, cols = (*array.shape, 1)[:2]
    down, across = (*strides, 1)[:2]
    address = arrays.address(array)
    if rows * cols == 0:
        return Dense(rows, cols, cols, address, ORDERS["C"])
    if cols == 1:
        return Dense(rows, 1, 1, address, ORDERS["C"]) if down == 1 or rows == 1 else None
    if across == 1 and (down >= cols or rows == 1):
        return Dense(rows, cols, max(down, cols), address, ORDERS["C"])
    if (down == 1 or rows == 1) and across >= rows:
        return Dense(rows, cols, across, address, ORDERS["F"])
    return None


def placed(arrays: Arrays, array: Array) -> tuple[Array, Dense]:
    while (block := _block(arrays, array)) is None:
        array = arrays.copy(array)
    return array, block


def multiply(
    family: Family,
    form: Form,
    shape: tuple[int, int],
    x: Array,
    out: Array | None,
    scalars: tuple[Any, Any],
) -> Array:
    arrays, dtype, (alpha, beta) = family.arrays, family.dtype_of(form), scalars
    check_array(arrays, dtype, family.operand_name, x)
    if x.ndim not in (1, 2) or x.shape[0] != shape[1]:
        raise ValueError(
            f"{family.operand_name} has shape {tuple(x.shape)}, but a plan of shape {shape} "
            f"takes ({shape[1]},) or ({shape[1]}, k)"
        )
    wanted = (shape[0], *x.shape[1:])
    if out is not None:
        check_array(arrays, dtype, "out", out)
        if tuple(out.shape) != wanted:
            raise ValueError(f"out has shape {tuple(out.shape)}, but the product has {wanted}")
        arrays.will_write(out)
    with family.turn():
        x, b = placed(arrays, x)
        handle = family.handle(form, Operand(b.cols, b.order) if b.cols > 1 else VECTORS)
        if out is None and b.order == ORDERS["F"]:
            out = arrays.empty(wanted[::-1], dtype).T
        elif out is None:
            out = arrays.empty(wanted, dtype)
        y, c = placed(arrays, out)
        family.run(handle, alpha, b, beta, c)
        if y is not out:
            arrays.assign(out, y)
    return out
