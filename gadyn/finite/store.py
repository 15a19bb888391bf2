"""A folder that keeps the finished points of a sweep: one netCDF file for each, and one that names the sweep."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gacore.errors import InputError
from gadyn.finite.fingerprints import Fingerprint
from gadyn.finite.values import Points, Variables, variables_of
from gadyn.results.atomic import FilePath, require_writable
from gadyn.results.netcdf import read_netcdf, unused, write_netcdf

if TYPE_CHECKING:
    from xarray import Dataset

_SETTINGS = ("gadyn_version", "format_version", "seed")


class Store:
    def __init__(self, path: FilePath) -> None:
        self._folder = Path(os.path.expanduser(path))
        self._label_file = self._folder / "sweep.nc"
        self.label = read_netcdf(self._label_file) if self._label_file.is_file() else None
        """The sweep's grid and attributes, and the fingerprints of its inputs."""
        # Hidden files do not count: a kill during the very first write leaves one.
        if self.label is None and (self._folder.is_file() or any(self._folder.glob("[!.]*"))):
            raise InputError(f"{path} is not a sweep's store; name a new folder, or an empty one")

    @property
    def seed(self) -> int | None:
        return None if self.label is None or "seed" not in self.label.attrs else int(self.label.attrs["seed"])

    def claim(self, grid: Dataset, inputs: Mapping[str, Fingerprint]) -> None:
        """Make the store this sweep's, or refuse it if it is another's."""
        if self.label is None:
            if not self._folder.exists():
                require_writable(self._folder)
                self._folder.mkdir()
            write_netcdf(grid.assign_attrs(inputs=json.dumps(inputs), axes=json.dumps([*grid.dims])), self._label_file)
        elif difference := _difference(self.label, grid, inputs):
            raise InputError(
                f"{self._folder} was made for another sweep, with a different {difference}; name a new folder, or "
                "delete this one to start again. gadyn.load reads the points that it has"
            )

    def finished(self) -> Iterator[tuple[int, Variables]]:
        for file in sorted(self._folder.glob("point-*.nc")):
            if (number := file.stem.removeprefix("point-")).isdecimal():
                yield int(number), variables_of(read_netcdf(file))

    def keep(self, index: int, variables: Variables) -> None:
        import xarray

        write_netcdf(xarray.Dataset(variables), self._folder / f"point-{index:06}.nc")


def _difference(label: Dataset, grid: Dataset, inputs: Mapping[str, Fingerprint]) -> str:
    """What tells the sweep that made a store from this one, in words."""
    if label.attrs["gadyn_version"] != grid.attrs["gadyn_version"] or "inputs" not in label.attrs:
        return f"release of gadyn ({label.attrs['gadyn_version']})"
    differing = []
    for name, (digest, reads) in json.loads(label.attrs["inputs"]).items():
        if inputs[name].digest != digest:
            changed = ", ".join(key for key, now in inputs[name].reads.items() if reads.get(key, now) != now)
            differing.append(f"{name} (what it reads has changed: {changed})" if changed else name)
    if label.attrs.get("seed") != grid.attrs.get("seed"):
        differing.append("seed")
    return " and ".join(differing)


def read_store(path: FilePath) -> Dataset:
    """The finished points of a store, on its grid. In format 1 a store knows its points only by number."""
    if not Path(path, "sweep.nc").expanduser().is_file():
        raise InputError(f"cannot read {path}: it is a folder, and not a sweep's store; name a file in it")
    store = Store(path)
    label, finished = store.label, dict(store.finished())
    assert label is not None
    if "axes" in label.attrs:
        coordinates = {name: np.array(label[name].to_numpy().tolist()) for name in json.loads(label.attrs["axes"])}
        attributes = {key: value for key, value in label.attrs.items() if key not in ("inputs", "axes")}
    else:
        taken = {
            name for variables in finished.values() for key, (dims, _) in variables.items() for name in (key, *dims)
        }
        coordinates = {unused("point", taken): np.array(list(finished), dtype=int)}
        attributes = {key: value for key, value in label.attrs.items() if key in _SETTINGS}
        finished = dict(enumerate(finished.values()))
    points = Points(coordinates)
    for index, variables in finished.items():
        points.add(index, variables)
    dataset = points.to_dataset().assign_attrs(attributes)
    if len(finished) == math.prod(points.shape):
        return dataset
    mask = np.isin(np.arange(math.prod(points.shape)), list(finished)).reshape(points.shape)
    return dataset.assign_coords({unused("finished", {*dataset.variables, *dataset.dims}): (list(coordinates), mask)})
