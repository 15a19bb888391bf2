"""Any result as an xarray Dataset, and back.

A field becomes a variable. A tuple adds a dimension, and a nested record adds its field's name, so the
populations of a tuple of points are the one variable `points_population`. Short rows are padded with NaN.
The attribute `layout` says, in JSON, how to take the variables apart again.

Both directions work on all the values that one field takes, each at a place in a grid, so the number of
variables follows the classes and not the number of nested results.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gacore.errors import InputError
from gacore.frozen import FrozenMapping
from gacore.ga import GA
from gacore.partitions.base import LabelledSimplex, Partition
from gacore.scalars import Array
from gacore.spaces import Space
from gacore.stored import stored_name
from gadyn.results.captions import ga_of, model_of
from gadyn.results.catalogue import Catalogue, is_entry
from gadyn.results.netcdf import provenance, unused
from gadyn.results.numbers import is_number, number_data, restore_number
from gadyn.results.records import build_record, field_dims, has_fields, record_class, record_fields, reference
from gadyn.results.text import full_text

if TYPE_CHECKING:
    from xarray import Dataset

Place = tuple[int, ...]
Layout = dict[str, Any]

_SEQUENCES: dict[str, Any] = {"tuple": tuple, "list": list, "frozenset": frozenset}
_SCALARS = {bool: np.bool_, int: np.int64, float: np.float64, complex: np.complex128, str: np.str_}
_EXTENDED = (np.longdouble, np.clongdouble)
_EXACT_IN_FLOAT = 2**53
_MOST_LABELS = 2**16


def to_dataset(result: Any) -> Dataset:
    import xarray

    writer = _Writer()
    layout = writer.column([result], _Grid("", (), [()]))
    model, ga = model_of(result), ga_of(result)
    attributes = {
        "result": stored_name(type(result)),
        **provenance(ga if isinstance(ga, GA) else None, getattr(result, "seed", None)),
        "layout": json.dumps({"result": layout, "catalogue": writer.catalogue.entries}),
    }
    return xarray.Dataset(writer.variables, _state_labels(getattr(model, "space", None), writer.sizes), attributes)


def _state_labels(space: Space | None, sizes: Mapping[str, int]) -> dict[str, list[str]]:
    """The classes' names, as the coordinate of `state`, unless their positions say it all."""
    is_named = isinstance(space, Partition | LabelledSimplex) and not space.is_numbered
    return {"state": space.labels()} if space and is_named and sizes.get("state") == space.size <= _MOST_LABELS else {}


def from_dataset(dataset: Dataset) -> Any:
    if "layout" not in dataset.attrs:
        raise InputError("this dataset holds no result: it lacks the `layout` attribute that to_dataset writes")
    try:
        stored = json.loads(dataset.attrs["layout"])
        return _Reader(dataset, Catalogue(stored["catalogue"])).column(stored["result"], [()])[0]
    except InputError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"the dataset no longer matches its layout ({error!r}); use it as it was saved") from None


@dataclass(frozen=True)
class _Grid:
    """Where the values of one field go. `next_dims` are the names that `along` gave to dimensions to come."""

    name: str
    dims: tuple[str, ...]
    places: list[Place]
    next_dims: tuple[str, ...] = ()

    def renamed(self, suffix: str, next_dims: tuple[str, ...]) -> Self:
        return replace(self, name=f"{self.name}_{suffix}" if self.name else suffix, next_dims=next_dims)


def _inner_places(places: list[Place], shapes: Sequence[Sequence[int]]) -> list[Place]:
    return [place + inner for place, shape in zip(places, shapes, strict=True) for inner in np.ndindex(*shape)]


def _corner(place: Place, shape: Sequence[int]) -> tuple[Any, ...]:
    """The index of an array of this shape within its padded cell."""
    return (*place, *map(slice, shape))


def _kind(value: Any) -> tuple[Any, ...]:
    """How a value is stored. Values of one kind share a variable."""
    if value is None:
        return ("none",)
    if isinstance(value, np.ndarray):
        return ("objects", value.ndim) if value.dtype == object else ("array", value.ndim, value.dtype)
    if isinstance(value, _EXTENDED):  # no Python number holds one
        return "scalar", type(value)
    if isinstance(value, np.generic):
        return _kind(value.item())
    if type(value) in _SCALARS and not (type(value) is int and abs(value) >= _EXACT_IN_FLOAT):
        return "scalar", type(value)
    if is_number(value):
        return ("number",)
    if is_entry(value):
        return ("entry",)
    if has_fields(type(value)):
        return "record", type(value)
    if isinstance(value, Mapping):
        return "mapping", isinstance(value, dict)
    for name, container in _SEQUENCES.items():
        if isinstance(value, container):
            return "sequence", name
    raise InputError(f"cannot store a {type(value).__name__}; a result holds numbers, text, arrays and records")


class _Writer:
    def __init__(self) -> None:
        self.variables: dict[str, tuple[tuple[str, ...], Array]] = {}
        self.sizes: dict[str, int] = {}
        self.catalogue = Catalogue()

    def column(self, values: list[Any], grid: _Grid) -> Layout:
        kinds = list(map(_kind, values))
        if ("number",) in kinds:  # whole numbers of all sizes stay together, and with fractions
            kinds = [("number",) if kind == ("scalar", int) else kind for kind in kinds]
        elif ("scalar", int) in kinds and ("scalar", float) in kinds:
            whole = [kind == ("scalar", int) for kind in kinds]
            floats = [float(value) if is_whole else value for value, is_whole in zip(values, whole, strict=True)]
            return {"kind": "partly whole", "whole": whole, "floats": self.column(floats, grid)}
        distinct = list(dict.fromkeys(kinds)) or [("scalar", float)]
        if len(distinct) == 1:
            return {"kind": distinct[0][0], **self._of_one_kind(values, grid, *distinct[0])}
        parts = []
        for kind in distinct:
            chosen = [index for index, other in enumerate(kinds) if other == kind]
            parts.append(
                self.column([values[i] for i in chosen], replace(grid, places=[grid.places[i] for i in chosen]))
            )
        return {"kind": "mixed", "parts": parts, "which": list(map(distinct.index, kinds))}

    def _of_one_kind(self, values: list[Any], grid: _Grid, kind: str, detail: Any = None, *_: Any) -> Layout:
        match kind:
            case "scalar":
                return self._variable(grid, np.array(values, dtype=_SCALARS.get(detail, detail)))
            case "number":
                values = [value.item() if isinstance(value, np.generic) else value for value in values]
                self._variable(grid, np.array(list(map(full_text, values)), dtype=object))
                return {"data": list(map(number_data, values))}
            case "array":
                shapes = [value.shape for value in values]
                return {"shapes": shapes, **self._variable(self._widened(grid, shapes), values)}
            case "objects":
                shapes = [value.shape for value in values]
                return {"shapes": shapes, "items": self._items([value.flat for value in values], grid, shapes)}
            case "sequence":
                shapes = [(len(value),) for value in values]
                return {"type": detail, "shapes": shapes, "items": self._items(values, grid, shapes)}
            case "mapping":
                shapes = [(len(value),) for value in values]
                grid = replace(grid, next_dims=grid.next_dims or (f"{grid.name}_key",))
                keys = self._items(values, replace(grid, name=grid.next_dims[0]), shapes)
                items = self._items([value.values() for value in values], grid, shapes)
                return {"mutable": detail, "shapes": shapes, "keys": keys, "items": items}
            case "record":
                parts = {}
                for key, name in record_fields(detail).items():
                    inner = grid.renamed(key, field_dims(detail, name))
                    parts[key] = self.column([getattr(value, name) for value in values], inner)
                return {"class": reference(detail), "fields": parts}
            case "entry":
                return {"numbers": list(map(self.catalogue.add, values))}
        return {}

    def _items(self, containers: list[Any], grid: _Grid, shapes: list[Any]) -> Layout:
        inner = replace(self._widened(grid, shapes), places=_inner_places(grid.places, shapes))
        return self.column([item for container in containers for item in container], inner)

    def _widened(self, grid: _Grid, shapes: list[Any]) -> _Grid:
        """The grid with dimensions that hold the largest of `shapes`. A name is shared where the size agrees."""
        dims, names = list(grid.dims), iter(grid.next_dims)
        for size in map(max, zip(*shapes, strict=True)):
            others = {dim for dim, known in self.sizes.items() if known != size}
            clashing = {name for name, (along, _) in self.variables.items() if along != (name,)}
            dims.append(unused(next(names, f"{grid.name}_index"), {*dims, *others, *clashing}))
            self.sizes[dims[-1]] = size
        return replace(grid, dims=tuple(dims), next_dims=tuple(names))

    def _variable(self, grid: _Grid, cells: Any) -> Layout:
        """Store an array of scalars, or a list of arrays, at the grid's places."""
        blocks = cells if isinstance(cells, list) else [cells]
        dtype, shape = blocks[0].dtype, tuple(self.sizes[dim] for dim in grid.dims)
        if sum(block.size for block in blocks) == np.prod(shape):
            data = (blocks[0] if len(blocks) == 1 else np.stack(blocks)).reshape(shape)
        else:
            data = _blank(shape, blocks)
            for place, cell in zip(grid.places, cells, strict=True):
                data[_corner(place, np.shape(cell))] = cell
        name = re.sub(r"\W", "_", grid.name)
        name = unused(name, {*self.variables, *(() if grid.dims == (name,) else self.sizes)})
        self.variables[name] = grid.dims, data
        return {"variable": name, "dims": grid.dims, "shape": shape, "dtype": "U" if dtype.kind in "UO" else dtype.name}


def _blank(shape: Place, blocks: list[Array]) -> Array:
    """Padding that cannot be taken for data: NaN, for which whole numbers become floats where that is exact."""
    dtype = blocks[0].dtype
    if dtype.kind in "UO":
        return np.full(shape, "", dtype=max(block.dtype for block in blocks))
    if dtype.kind in "biu" and any((np.abs(block.astype(float)) >= _EXACT_IN_FLOAT).any() for block in blocks):
        return np.zeros(shape, dtype)
    return np.full(shape, np.nan, dtype if dtype.kind in "fc" else float)


@dataclass
class _Reader:
    dataset: Dataset
    catalogue: Catalogue

    def column(self, layout: Layout, places: list[Place]) -> list[Any]:
        """The value at each place."""
        match layout["kind"]:
            case "none":
                return [None] * len(places)
            case "scalar":
                data = self._data(layout)
                cells: list[Any] = np.array([data[place] for place in places]).astype(layout["dtype"]).tolist()
                return cells
            case "number":
                return [restore_number(*data) for data in layout["data"]]
            case "array":
                data, blocks = self._data(layout), zip(places, layout["shapes"], strict=True)
                return [np.array(data[_corner(place, shape)], layout["dtype"]) for place, shape in blocks]
            case "objects":
                rows = zip(self._items(layout, "items", places), layout["shapes"], strict=True)
                return [np.fromiter(row, object, len(row)).reshape(shape) for row, shape in rows]
            case "sequence":
                return list(map(_SEQUENCES[layout["type"]], self._items(layout, "items", places)))
            case "mapping":
                pairs = map(zip, self._items(layout, "keys", places), self._items(layout, "items", places), strict=True)
                return [mapping if layout["mutable"] else FrozenMapping(mapping) for mapping in map(dict, pairs)]
            case "record":
                cls = record_class(*layout["class"])
                parts = {key: self.column(part, places) for key, part in layout["fields"].items()}
                return [build_record(cls, {key: part[i] for key, part in parts.items()}) for i in range(len(places))]
            case "entry":
                return list(map(self.catalogue.get, layout["numbers"]))
            case "partly whole":
                floats = zip(self.column(layout["floats"], places), layout["whole"], strict=True)
                return [int(value) if is_whole else value for value, is_whole in floats]
        tagged = list(zip(places, layout["which"], strict=True))
        sources = [
            iter(self.column(part, [place for place, which in tagged if which == index]))
            for index, part in enumerate(layout["parts"])
        ]
        return [next(sources[which]) for which in layout["which"]]

    def _items(self, layout: Layout, key: str, places: list[Place]) -> list[list[Any]]:
        items = iter(self.column(layout[key], _inner_places(places, layout["shapes"])))
        return [list(islice(items, int(np.prod(shape)))) for shape in layout["shapes"]]

    def _data(self, layout: Layout) -> Array:
        data: Array = self.dataset[layout["variable"]].variable.transpose(*layout["dims"]).to_numpy()
        if list(data.shape) != layout["shape"]:
            raise ValueError(f"{layout['variable']} has shape {data.shape}, not {tuple(layout['shape'])}")
        return data
