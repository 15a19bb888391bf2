"""What a swept function returns, as labelled arrays, and those of all points as one Dataset."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.errors import InputError
from gacore.scalars import Array
from gadyn.results.base import Result
from gadyn.results.netcdf import unused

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
    elif hasattr(returned, "to_xarray"):  # a Series. Those in a mapping may differ in length
        levels = [str(level or f"index{depth or ''}") for depth, level in enumerate(returned.index.names)]
        returned = returned.rename_axis([f"{name}_{level}" if name else level for level in levels]).to_xarray()
    elif isinstance(returned, np.ma.MaskedArray) and returned.dtype.kind in "biufc":
        returned = np.where(returned.mask, np.nan, returned.data)
    elif hasattr(returned, "_asdict"):
        returned = returned._asdict()
    if hasattr(returned, "variable") and hasattr(returned, "coords"):
        return _labelled(returned, name or "value")
    if isinstance(returned, Mapping):
        entries = getattr(returned, "variables", returned).items()
        gathered: Variables = {}
        for key, entry in entries:
            inner = variables_of(entry, f"{name}_{key}" if name else str(key))
            if twice := inner.keys() & gathered.keys():
                raise InputError(f"two things that the swept function returns are both {min(twice)!r}; rename one")
            gathered |= inner
        return gathered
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


def _labelled(array: Any, name: str) -> Variables:
    """A DataArray with the labels along its dimensions, which may differ from point to point."""
    variables = variables_of(array.variable, name)
    for dim in map(str, array.dims):
        if dim in array.coords:
            labels = array[dim].to_numpy()
            labels = labels if labels.dtype.kind in "biuf" else np.array(list(map(str, labels)), str)
            variables[dim if name == "value" or dim.startswith(f"{name}_") else f"{name}_{dim}"] = (dim,), labels
    return variables


def _is_real(entry: Any) -> bool:
    return entry is None or isinstance(entry, int | float | Fraction) or hasattr(entry, "_mpf_")


class Points:
    """The finished points of a grid, by their place in the order of `itertools.product`."""

    def __init__(self, coordinates: Mapping[str, Array]) -> None:
        self.coordinates, self.shape = coordinates, tuple(map(len, coordinates.values()))
        self.finished: set[int] = set()
        self._kinds: dict[str, tuple[tuple[str, ...], bool]] = {}
        self._arrays: dict[str, dict[int, Array]] = {}
        self._sizes: dict[str, int] = {}
        self._order: dict[str, tuple[int, int]] = {}

    def add(self, index: int, variables: Variables) -> None:
        """Take a point, or refuse it now and not once all the work is done."""
        for position, (name, (dims, array)) in enumerate(variables.items()):
            if clash := self.coordinates.keys() & dims:
                raise InputError(
                    f"{min(clash)!r} is swept, and is also a dimension of what the function returns; rename one"
                )
            kind = dims, array.dtype.kind == "U"
            if self._kinds.setdefault(name, kind) != kind:
                raise InputError(
                    f"the swept function's {name!r} is of different kinds at different points; keep it to one"
                )
            self._arrays.setdefault(name, {})[index] = array
            self._order[name] = min((index, position), self._order.get(name, (index, position)))
            self._sizes |= {dim: max(n, self._sizes.get(dim, 0)) for dim, n in zip(dims, array.shape, strict=True)}
        self.finished.add(index)

    def to_dataset(self) -> Dataset:
        """The points on their grid. What a point lacks is NaN, or empty text."""
        import xarray

        data: dict[str, Any] = {}
        done = sorted(self.finished)
        for name in sorted(self._order, key=self._order.__getitem__):
            dims = self._kinds[name][0]
            stacked = _stack(self._arrays[name], (math.prod(self.shape), *map(self._sizes.get, dims)))
            if name in self.coordinates and not dims:
                places = np.unravel_index(done, self.shape)[list(self.coordinates).index(name)]
                if (stacked[done] == self.coordinates[name][places]).all():  # a result repeats its settings
                    continue
            if dims == (name,) and (stacked[done] == stacked[done[0]]).all():
                data[name] = dims, self._arrays[name][done[0]]
                continue
            if name in self._sizes or name in self.coordinates:
                name = unused(f"{name}_value", {*self._order, *self._sizes, *self.coordinates})
            data[name] = (*self.coordinates, *dims), stacked.reshape(self.shape + stacked.shape[1:])
        return xarray.Dataset(data, coords=self.coordinates)


def _stack(arrays: Mapping[int, Array], shape: tuple[Any, ...]) -> Array:
    dtype = np.result_type(*{array.dtype for array in arrays.values()})
    whole = len(arrays) == shape[0] and all(array.shape == shape[1:] for array in arrays.values())
    stacked = (
        np.zeros(shape, dtype) if whole or dtype.kind == "U" else np.full(shape, np.nan, np.result_type(dtype, float))
    )
    for index, array in arrays.items():
        stacked[index : index + 1][:, *map(slice, array.shape)] = array
    return stacked
