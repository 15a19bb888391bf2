"""What a swept function returns, as labelled arrays, and those of all points as one Dataset."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.errors import InputError
from gacore.scalars import Array
from gadyn.results.base import Result

if TYPE_CHECKING:
    from xarray import Dataset

Variables = dict[str, tuple[tuple[str, ...], Array]]
"""{name: (dimensions, values)}."""


def variables_of(returned: Any, name: str = "") -> Variables:
    """A result gives its fields, a DataFrame its columns, a mapping its entries, and anything else "value"."""
    if returned is None:
        return {}
    if isinstance(returned, Result):
        returned = returned.to_dataset()
    elif hasattr(returned, "to_xarray") and hasattr(returned, "columns"):
        returned = returned.to_xarray()
    elif hasattr(returned, "_asdict"):
        returned = returned._asdict()
    if isinstance(returned, Mapping):
        entries = getattr(returned, "variables", returned).items()
        nested = (variables_of(entry, f"{name}_{key}" if name else str(key)) for key, entry in entries)
        return {key: variable for variables in nested for key, variable in variables.items()}
    name = name or "value"
    try:
        array = np.asarray(returned)
    except ValueError:
        array = np.array(None)
    if array.dtype == object and all(isinstance(entry, str) for entry in array.flat):
        array = array.astype(str)
    elif array.dtype == object and array.ndim + (array.flat[0] is not None) and all(map(_is_real, array.flat)):
        array = array.astype(float)
    if array.dtype.kind not in "biufcU":
        raise InputError(
            f"the swept function returned {returned!r}; return a number, text, an array, a result, or a dict of those"
        )
    dims = getattr(returned, "dims", None) or [f"{name}_axis_{axis}" for axis in range(array.ndim)]
    return {name: (tuple(map(str, dims)), array)}


def _is_real(entry: Any) -> bool:
    return entry is None or isinstance(entry, int | float | Fraction) or hasattr(entry, "_mpf_")


def assemble(points: Sequence[Variables], coordinates: Mapping[str, Array]) -> Dataset:
    """The points, in the order of `itertools.product`, on their grid. What a point lacks is NaN, or empty text."""
    import xarray

    grid, sizes = tuple(map(len, coordinates.values())), dict[str, int]()
    for variables in points:
        for dims, array in variables.values():
            sizes |= {dim: max(size, sizes.get(dim, 0)) for dim, size in zip(dims, array.shape, strict=True)}
    if clash := sizes.keys() & coordinates.keys():
        raise InputError(f"{min(clash)!r} is swept, and is also a dimension of what the function returns; rename one")
    data: dict[str, Any] = {}
    for name in dict.fromkeys(name for variables in points for name in variables):
        given = {index: variables[name] for index, variables in enumerate(points) if name in variables}
        if len({(dims, array.dtype.kind == "U") for dims, array in given.values()}) > 1:
            raise InputError(f"the swept function's {name!r} is of different kinds at different points; keep it to one")
        dims = next(iter(given.values()))[0]
        stacked = _stack({index: array for index, (_, array) in given.items()}, (len(points), *map(sizes.get, dims)))
        on_grid = stacked.reshape(grid + stacked.shape[1:])
        if name in coordinates and not dims:
            along = np.moveaxis(on_grid, list(coordinates).index(name), -1)
            if (along == coordinates[name]).all():  # a result repeats its settings
                continue
        if dims == (name,) and (stacked == stacked[0]).all():
            data[name] = dims, stacked[0]
        else:
            data[f"{name}_value" if name in sizes or name in coordinates else name] = (*coordinates, *dims), on_grid
    return xarray.Dataset(data, coords=coordinates)


def _stack(arrays: Mapping[int, Array], shape: tuple[Any, ...]) -> Array:
    dtype = np.result_type(*{array.dtype for array in arrays.values()})
    whole = len(arrays) == shape[0] and all(array.shape == shape[1:] for array in arrays.values())
    stacked = (
        np.zeros(shape, dtype) if whole or dtype.kind == "U" else np.full(shape, np.nan, np.result_type(dtype, float))
    )
    for index, array in arrays.items():
        stacked[index : index + 1][:, *map(slice, array.shape)] = array
    return stacked
