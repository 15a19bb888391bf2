"""The base of every result."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from typing import Any

import numpy as np


def along(*dims: str, default: Any = MISSING) -> Any:
    """A dataclass field that holds an array with these dimension names."""
    return field(default=default, metadata={"dims": dims})


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """An immutable result. A subclass is a `@dataclass(frozen=True, eq=False, repr=False)`.

    Its fields hold numbers, text, None, arrays, descriptions, models, other results, and tuples or
    mappings of those. It writes `headline` and `columns`, and `plot` where a figure makes sense.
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

    def columns(self) -> Mapping[str, Sequence[Any] | np.ndarray[Any, Any]]:
        """The result as one table, for `to_frame` and CSV."""
        raise NotImplementedError

    def shown_columns(self) -> Mapping[str, Sequence[Any] | np.ndarray[Any, Any]]:
        """The short table that is printed under the headline."""
        return self.columns()
