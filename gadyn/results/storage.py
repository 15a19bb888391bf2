"""Which kind of file a path asks for, and writing it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from gacore.errors import InputError
from gadyn.results.atomic import FilePath, replacing
from gadyn.results.export import csv_text
from gadyn.results.netcdf import write_netcdf
from gadyn.results.text import Columns

if TYPE_CHECKING:
    from xarray import Dataset

_OTHER_FORMATS = {".png", ".pdf", ".svg", ".jpg", ".xlsx", ".xls", ".tsv", ".txt", ".toml", ".pkl", ".npz", ".parquet"}


def file_format(path: FilePath) -> Literal["csv", "json", "netcdf"]:
    """Either "csv" or "json" by the suffix, and else "netcdf", unless the suffix promises something else."""
    suffix = Path(path).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(f"cannot save a result as {suffix}; end {path} in .nc, .csv or .json")
    return "csv" if suffix == ".csv" else "json" if suffix == ".json" else "netcdf"


def write(
    path: FilePath, dataset: Callable[[], Dataset], json: Callable[[], str], table: Callable[[], Columns]
) -> None:
    """Make the one form that the suffix asks for, and write it atomically."""
    if (chosen := file_format(path)) == "netcdf":
        write_netcdf(dataset(), path)
        return
    with replacing(path) as scratch:
        scratch.write_text(json() + "\n" if chosen == "json" else csv_text(table()), encoding="utf-8")
