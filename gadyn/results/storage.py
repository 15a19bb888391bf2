"""Saving and loading, by a file's suffix."""

import math
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.errors import InputError
from gadyn.results.atomic import FilePath, replacing
from gadyn.results.dataset import from_dataset
from gadyn.results.export import csv_text, json_text
from gadyn.results.netcdf import read_netcdf, write_netcdf

if TYPE_CHECKING:
    from xarray import Dataset

    from gadyn.results.base import Result

_OTHER_FORMATS = {".png", ".pdf", ".svg", ".jpg", ".xlsx", ".xls", ".tsv", ".txt", ".toml", ".pkl", ".npz", ".parquet"}


def file_format(path: FilePath) -> str:
    """Either "csv" or "json" by the suffix, and else "netcdf", unless the suffix promises something else."""
    suffix = Path(path).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(f"cannot save a result as {suffix}; end {path} in .nc, .csv or .json")
    return suffix[1:] if suffix in (".csv", ".json") else "netcdf"


def save(result: Result | Dataset, path: FilePath) -> None:
    """Write a result, or a sweep's Dataset, as netCDF, CSV or JSON. The write is atomic."""
    from gadyn.results.base import Result

    chosen = file_format(path)
    if not isinstance(result, Result) and not hasattr(result, "data_vars"):
        raise InputError(f"cannot save a {type(result).__name__}; save takes a result or a Dataset, and then a path")
    if chosen == "netcdf":
        write_netcdf(result.to_dataset() if isinstance(result, Result) else result, path)
        return
    if chosen == "json":
        text = json_text(result if isinstance(result, Result) else result.to_dict()) + "\n"
    else:
        text = csv_text(result.columns() if isinstance(result, Result) else _table_of(result))
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def load(path: FilePath) -> Any:
    """The result, or the sweep's Dataset, that was saved in a netCDF file. Nothing in the file is run."""
    dataset = read_netcdf(path)
    return from_dataset(dataset) if "layout" in dataset.attrs else dataset


def _table_of(dataset: Dataset) -> dict[str, Any]:
    """A row for each place along the dimensions that all variables share. Others become columns, as in `times[3]`."""
    variables = dataset.data_vars
    shared = [dim for dim in dataset.sizes if all(dim in variable.dims for variable in variables.values())]
    places = np.meshgrid(*(dataset[dim].to_numpy() for dim in shared), indexing="ij")
    table = {str(dim): place.ravel() for dim, place in zip(shared, places, strict=True)}
    rows = math.prod(dataset.sizes[dim] for dim in shared)
    for name, coordinate in dataset.coords.items():
        if not coordinate.dims:  # where a selection was made
            table[str(name)] = np.full(rows, coordinate.item())
    for name, variable in variables.items():
        own = [dim for dim in variable.dims if dim not in shared]
        labels = list(product(*(map(str, dataset[dim].to_numpy().tolist()) for dim in own)))
        columns = variable.transpose(*own, *shared).to_numpy().reshape(len(labels), rows)
        for label, column in zip(labels, columns, strict=True):
            table[f"{name}[{', '.join(label)}]" if own else str(name)] = column
    return table
