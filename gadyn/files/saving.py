"""Saving and loading results and sweeps."""

import math
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.errors import InputError
from gadyn.finite.store import read_store
from gadyn.results.atomic import FilePath
from gadyn.results.base import Result
from gadyn.results.dataset import from_dataset
from gadyn.results.export import json_text
from gadyn.results.netcdf import read_netcdf
from gadyn.results.storage import write
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from xarray import Dataset


def save(result: Result | Dataset, path: FilePath) -> None:
    """Write a result, or a sweep's Dataset, so that the file is either whole or as it was.

    Parameters
    ----------
    result : Result or xarray.Dataset
        What to write.
    path : str or path-like
        A name that ends in .csv or .json gives that format. Any other gives netCDF, which `load` reads.

    Raises
    ------
    OSError
        If the write fails, as on a full disk.

    Examples
    --------
    >>> import gadyn as gd, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sizes.csv")
    ...     gd.save(gd.sweep(lambda ga: 2**ga.length, gd.GA(gd.OneMax(2)), {"landscape.length": [2, 3]}), path)
    ...     print(path.read_text(), end="")
    "landscape.length","value"
    2,4
    3,8
    """
    if isinstance(result, Result):
        result.save(path)
    elif hasattr(result, "data_vars"):
        write(path, lambda: result, lambda: json_text(result.to_dict()), lambda: _table_of(result))
    else:
        raise InputError(f"cannot save a {type(result).__name__}; save takes a result or a Dataset, and then a path")


def load(path: FilePath) -> Any:
    """Read what this or an earlier release saved as netCDF. Nothing in the file is run.

    Parameters
    ----------
    path : str or path-like
        A file, or the folder that was a sweep's `store`.

    Returns
    -------
    Result or xarray.Dataset
        The result or the sweep that was saved. An unfinished store has NaN at the points that it lacks, and a
        coordinate `finished`. A store of release 0.1.0 holds no grid, so its points lie along `point`.

    Examples
    --------
    >>> import gadyn as gd, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     gd.local_optima(gd.Needle(1, 2)).save(f"{folder}/optima.nc")
    ...     gd.load(f"{folder}/optima.nc").landscape == gd.Needle(1, 2)
    True
    """
    if Path(path).expanduser().is_dir():
        return read_store(path)
    dataset = read_netcdf(path)
    return from_dataset(dataset) if "layout" in dataset.attrs else dataset


def _table_of(dataset: Dataset) -> Columns:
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
