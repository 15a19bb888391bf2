"""A folder that keeps the finished points of a sweep: one netCDF file for each, and one that names the sweep."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from gacore.errors import InputError
from gadyn.finite.values import Variables, variables_of
from gadyn.results.atomic import FilePath, require_writable
from gadyn.results.netcdf import provenance, read_netcdf, write_netcdf


class Store:
    def __init__(self, path: FilePath) -> None:
        self._folder = Path(os.path.expanduser(path))
        self._label = self._folder / "sweep.nc"
        self._claimed = read_netcdf(self._label).attrs if self._label.is_file() else None
        # Hidden files do not count: a kill during the very first write leaves one.
        if self._claimed is None and (self._folder.is_file() or any(self._folder.glob("[!.]*"))):
            raise InputError(f"{path} is not a sweep's store; name a new folder, or an empty one")

    @property
    def seed(self) -> int | None:
        return None if self._claimed is None or "seed" not in self._claimed else int(self._claimed["seed"])

    def claim(self, identity: Mapping[str, str], seed: int | None) -> None:
        """Make the store this sweep's, or refuse it if it is another's."""
        import xarray

        wanted = {**identity, **provenance(seed=seed)}
        if self._claimed is None:
            if not self._folder.exists():
                require_writable(self._folder)
                self._folder.mkdir()
            write_netcdf(xarray.Dataset(attrs=wanted), self._label)
            return
        differing = [key for key in dict.fromkeys([*wanted, "seed"]) if self._claimed.get(key) != wanted.get(key)]
        if differing:
            raise InputError(
                f"{self._folder} was made for another sweep, with a different {' and '.join(differing)}; "
                "name a new folder, or delete this one to start again"
            )

    def finished(self, points: int) -> Iterator[tuple[int, Variables]]:
        for index in range(points):
            if self._file(index).is_file():
                yield index, variables_of(read_netcdf(self._file(index)))

    def keep(self, index: int, variables: Variables) -> None:
        import xarray

        write_netcdf(xarray.Dataset(variables), self._file(index))

    def _file(self, index: int) -> Path:
        return self._folder / f"point-{index:06}.nc"
