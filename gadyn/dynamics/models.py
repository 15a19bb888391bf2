"""What the public analyses ask of the model that they are handed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gacore.arithmetic import Digits
from gacore.errors import InputError
from gacore.ga import GA
from gacore.model import Model
from gacore.partitions import BlockClasses, Partition
from gacore.scalars import Array
from gacore.spaces import Space


def require_model(model: Any) -> Model:
    if isinstance(model, GA):
        raise InputError("this takes a model, not a GA; pass UnitationModel(ga) or FullModel(ga)")
    if not isinstance(model, Model):
        raise InputError(f"{model!r} is not a model; pass UnitationModel(ga), FullModel(ga) or Map(step, ...)")
    return model


def numerical(model: Any) -> Model:
    """The model in float64, where every search runs. Results are refined afterwards if it has `Digits`."""
    return require_model(model).in_float64()


def has_digits(model: Model) -> bool:
    return isinstance(model.arithmetic, Digits)


def as_state(model: Model, state: Any) -> Array:
    """A state as a user gives it. Models with named vertices take their names too, such as "0110"."""
    return model.space.read(state, model.arithmetic)


def labels(model: Model) -> list[str]:
    """The name of each entry of a state."""
    return model.space.labels()


def commonest(model: Model, populations: Sequence[Array]) -> dict[str, list[Any]]:
    """Columns that say where each population of a GA sits: its commonest class or string, and that one's share."""
    if model.ga is None:
        return {}
    names = labels(model) if populations else []
    rows = [population.astype(float) for population in populations]
    return {
        "commonest": [names[int(row.round(12).argmax())] for row in rows],
        "its_share": [float(f"{row.max():.4g}") for row in rows],
    }


def column_name(model: Model) -> str:
    return model.observable.replace(" ", "_")


def summed(model: Model, space: Space, populations: Array) -> Array:
    """A population of the model's classes or of finer ones, or rows of them, as frequencies of the model's own."""
    if space == model.space or not (isinstance(space, BlockClasses) and isinstance(model.space, Partition)):
        return populations
    totals = np.zeros((model.space.size, *populations.shape[:-1]), dtype=populations.dtype)
    np.add.at(totals, space.parents(model.space), populations.T)
    return totals.T
