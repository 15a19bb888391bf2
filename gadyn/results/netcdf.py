"""netCDF files that any reader opens, and the attributes that say where their numbers came from.

netCDF has no complex or extended numbers, and forbids some names. The attribute `originals` says, in JSON, what
each variable was before it was made to fit.
"""

import json
import re
import unicodedata
from collections.abc import Container, Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.errors import InputError
from gacore.ga import GA
from gacore.scalars import Array
from gacore.version import __version__
from gadyn.results.atomic import FilePath, replacing

if TYPE_CHECKING:
    from xarray import Dataset

FORMAT_VERSION = 2
"""Raise it when a release writes files that an earlier one would misread."""

_FORBIDDEN = re.compile(r"^\W|[/\x00-\x1f\x7f\ud800-\udfff]|\s$|^$")
_LONGEST_NAME = 100  # in bytes; netCDF takes 256, but R's ncdf4 only 128


def provenance(ga: GA | None = None, seed: int | None = None) -> dict[str, Any]:
    """The attributes of a dataset: the versions, the GA as JSON, and the seed (as text past 64 bits)."""
    attributes: dict[str, Any] = {"gadyn_version": __version__, "format_version": np.int32(FORMAT_VERSION)}
    if ga is not None:
        attributes["ga"] = json.dumps(ga.to_dict())
    if seed is not None:
        attributes["seed"] = seed if abs(seed) < 2**63 else str(seed)
    return attributes


def unused(name: str, taken: Container[Any]) -> str:
    """`name`, or the first of name_2, name_3, … that is not taken."""
    return next(new for n in count(1) if (new := name if n == 1 else f"{name}_{n}") not in taken)


def write_netcdf(dataset: Dataset, path: FilePath) -> None:
    """Write a dataset atomically, with the versions among its attributes."""
    with replacing(path) as scratch:
        # HDF5 works in memory, because it crashes the process when a write to its own file fails.
        scratch.write_bytes(_portable(dataset).assign_attrs(provenance()).to_netcdf(engine="h5netcdf"))


def read_netcdf(path: FilePath) -> Dataset:
    """A dataset that any release up to this one wrote, wholly in memory."""
    import xarray

    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"cannot read {path}: there is no such file")
    try:
        dataset = _restored(xarray.load_dataset(file, engine="h5netcdf", decode_times=False, decode_timedelta=False))
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise InputError(
            f"cannot read {path} as netCDF ({error}); CSV and JSON are for export, so save as .nc to load again"
        ) from None
    version = dataset.attrs.get("format_version")
    if version is None or "gadyn_version" not in dataset.attrs:
        raise InputError(f"{path} was not written by gadyn; open it with xarray.open_dataset")
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has format {version}, from gadyn {dataset.attrs['gadyn_version']}, but this release reads "
            f"formats up to {FORMAT_VERSION}; upgrade gadyn"
        )
    return dataset


def _portable(dataset: Dataset) -> Dataset:
    taken, renamed, split = dict.fromkeys([*dataset.variables, *dataset.dims]), dict[Any, str](), {}
    for name in list(taken):
        legal = _FORBIDDEN.sub("_", unicodedata.normalize("NFC", str(name)))
        if (legal := legal.encode()[:_LONGEST_NAME].decode(errors="ignore").rstrip()) != name:
            renamed[name] = unused(legal, {*taken, *renamed.values()})
    dataset = dataset.rename(renamed)
    for name, variable in list(dataset.variables.items()):
        if variable.dtype.char in "egFDG":
            is_coordinate, dataset = name in dataset.coords, dataset.drop_vars([name])
            parts = []
            for suffix, part in _plain_parts(variable.to_numpy()):
                parts.append(unused(f"{name}{suffix}", {*dataset.variables, *dataset.dims}))
                dataset[parts[-1]] = variable.dims, part, variable.attrs
            split[name] = {"type": variable.dtype.char, "parts": parts, "coordinate": is_coordinate}
    originals = {"names": {new: old for old, new in renamed.items()}, "variables": split}
    return dataset.assign_attrs(originals=json.dumps(originals, default=str)) if renamed or split else dataset


def _restored(dataset: Dataset) -> Dataset:
    originals = json.loads(dataset.attrs.pop("originals", '{"names": {}, "variables": {}}'))
    for name, was in originals["variables"].items():
        parts = [dataset[part].variable for part in was["parts"]]
        whole = {name: (parts[0].dims, _joined([part.to_numpy() for part in parts], was["type"]), parts[0].attrs)}
        dataset = dataset.drop_vars(was["parts"])
        dataset = dataset.assign_coords(whole) if was["coordinate"] else dataset.assign(whole)
    return dataset.rename(originals["names"])


def _plain_parts(values: Array, suffix: str = "") -> Iterator[tuple[str, Array]]:
    """(suffix, array) in netCDF's own types. An extended number is given rounded, and then as text."""
    if values.dtype.kind == "c":
        yield from (*_plain_parts(values.real, "_real"), *_plain_parts(values.imag, "_imag"))
        return
    with np.errstate(over="ignore", under="ignore"):
        rounded = values.astype(float)
    yield suffix, rounded
    if values.dtype.char == "g":
        yield f"{suffix}_digits", values.astype(str)


def _joined(parts: list[Array], dtype: str) -> Array:
    whole = np.empty(parts[0].shape, dtype)
    if whole.dtype.kind == "c":
        whole.real, whole.imag = parts[len(parts) // 2 - 1], parts[-1]
    else:
        whole[...] = parts[-1]
    return whole
