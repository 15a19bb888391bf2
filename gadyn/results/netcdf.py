"""netCDF files, and the attributes that say where their numbers came from."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gacore.errors import InputError
from gacore.ga import GA
from gadyn.results.atomic import FilePath, replacing

if TYPE_CHECKING:
    from xarray import Dataset

FORMAT_VERSION = 1
"""Raise it when a release writes files that an earlier one would misread."""


def provenance(ga: GA | None = None, seed: int | None = None) -> dict[str, Any]:
    """The attributes of a dataset: the versions, the GA as JSON, and the seed (as text past 64 bits)."""
    from gadyn import __version__

    attributes: dict[str, Any] = {"gadyn_version": __version__, "format_version": FORMAT_VERSION}
    if ga is not None:
        attributes["ga"] = json.dumps(ga.to_dict())
    if seed is not None:
        attributes["seed"] = seed if abs(seed) < 2**63 else str(seed)
    return attributes


def write_netcdf(dataset: Dataset, path: FilePath) -> None:
    """Write a dataset atomically, with the versions among its attributes."""
    with replacing(path) as scratch:
        dataset.assign_attrs(provenance()).to_netcdf(scratch, engine="h5netcdf")


def read_netcdf(path: FilePath) -> Dataset:
    """A dataset that this toolkit wrote, wholly in memory."""
    import xarray

    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"cannot read {path}: there is no such file")
    try:
        dataset = xarray.load_dataset(file, engine="h5netcdf", decode_times=False, decode_timedelta=False)
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise InputError(
            f"cannot read {path} as netCDF ({error}); CSV and JSON are for export, so save as .nc to load again"
        ) from None
    version = dataset.attrs.get("format_version")
    if version is None or "gadyn_version" not in dataset.attrs:
        raise InputError(f"{path} was not written by gadyn; open it with xarray.open_dataset")
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, from gadyn {dataset.attrs['gadyn_version']}, but this release reads "
            f"format {FORMAT_VERSION}; upgrade gadyn"
        )
    return dataset
