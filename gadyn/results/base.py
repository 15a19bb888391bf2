"""The base of every result."""

from collections.abc import Sequence
from dataclasses import MISSING, dataclass, field, fields
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np

from gacore.errors import InputError
from gacore.ga import GA
from gadyn.results import dataset, storage
from gadyn.results.atomic import FilePath
from gadyn.results.captions import caption, ga_of
from gadyn.results.catalogue import NameOnly
from gadyn.results.export import json_text
from gadyn.results.records import Record
from gadyn.results.text import Columns, html_table, plain_table

if TYPE_CHECKING:
    from pandas import DataFrame
    from xarray import Dataset


def along(*dims: str, default: Any = MISSING) -> Any:
    """A dataclass field that holds an array with these dimension names."""
    return field(default=default, metadata={"dims": dims})


@dataclass(frozen=True, eq=False, repr=False)
class Result(Record):
    """What an analysis found: immutable, and able to print, convert, save and load itself.

    A subclass is a `@dataclass(frozen=True, eq=False, repr=False)`. Its fields hold numbers, text, None, arrays,
    descriptions, models, other results, and tuples or mappings of those. It writes `headline` and `columns`, and
    `plot` where a figure makes sense. With `stored_as` above it, its files outlive a renaming.

    Examples
    --------
    >>> import gadyn as gd
    >>> from dataclasses import dataclass
    >>> @dataclass(frozen=True, eq=False, repr=False)
    ... class Takeovers(gd.Result):
    ...     times: tuple[int, ...]
    ...     def headline(self):
    ...         return f"{len(self.times)} takeovers"
    ...     def columns(self):
    ...         return {"time": self.times}
    >>> Takeovers((12, 9))
    2 takeovers
    <BLANKLINE>
    time
      12
       9
    >>> Takeovers((12, 9)).to_json()
    '{"times": [12, 9]}'
    >>> Takeovers.from_dataset(Takeovers((12, 9)).to_dataset()).times
    (12, 9)
    """

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            if isinstance(value, np.ndarray):
                view = value.view()
                view.flags.writeable = False
                object.__setattr__(self, item.name, view)

    def headline(self) -> str:
        """A line or a few that say what was found."""
        raise NotImplementedError

    def columns(self) -> Columns:
        """The result as one table, for `to_frame` and CSV."""
        raise NotImplementedError

    def shown_columns(self) -> Columns:
        """The short table that is printed under the headline."""
        return self.columns()

    def varied_parameters(self) -> tuple[str, ...]:
        """The dotted paths that the analysis ran over, whose values in the GA therefore do not print."""
        return ()

    def to_frame(self) -> DataFrame:
        """The whole table.

        Returns
        -------
        pandas.DataFrame
            What `columns` gives, with every row.
        """
        import pandas

        return pandas.DataFrame(dict(self.columns()))

    def to_dataset(self) -> Dataset:
        """Every field, as labelled arrays.

        Returns
        -------
        xarray.Dataset
            A variable for each field, with the GA, the seed and the versions as attributes. The fields of nested
            results are stacked, and padded with NaN.
        """
        return dataset.to_dataset(self)

    @classmethod
    def from_dataset(cls, data: Dataset) -> Self:
        """Undo `to_dataset`.

        Parameters
        ----------
        data : xarray.Dataset
            What `to_dataset` returned, whole.

        Returns
        -------
        Result
            The result that it was called on.
        """
        result = dataset.from_dataset(data)
        if not isinstance(result, cls):
            raise InputError(f"the dataset holds a {type(result).__name__}, not a {cls.__name__}")
        return result

    def to_json(self) -> str:
        """Every field, as strict JSON.

        Returns
        -------
        str
            An object whose keys are the fields' stored names. NaN is null, and exact numbers are text.
        """
        return json_text(self)

    def save(self, path: FilePath) -> None:
        """Write the result, so that the file is either whole or as it was.

        Parameters
        ----------
        path : str or path-like
            A name that ends in .csv or .json gives that format. Any other gives netCDF, which `load` reads.
        """
        storage.write(path, self.to_dataset, self.to_json, self.columns)

    def to_text(self, every_row: bool = False) -> str:
        """The result as it prints: the headline, the GA, and a table.

        Parameters
        ----------
        every_row : bool
            Whether a long table keeps its middle.

        Returns
        -------
        str
        """
        return plain_table(self._heading(), self.shown_columns(), every_row)

    def _heading(self) -> str:
        ga = ga_of(self)
        is_ga = isinstance(ga, GA) or (isinstance(ga, NameOnly) and hasattr(ga, "landscape"))
        return f"{self.headline()}\n{caption(ga, self.varied_parameters())}" if is_ga else self.headline()

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return html_table(self._heading(), self.shown_columns())


class Listing[Item](Sequence[Item]):
    """For a result that is also a sequence. It writes `_items`."""

    @property
    def _items(self) -> tuple[Item, ...]:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | Sequence[Item]:
        return self._items[index]

    def __len__(self) -> int:
        return len(self._items)
