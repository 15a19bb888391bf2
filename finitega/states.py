"""A model's states, which are unitation classes or strings, as a finite population meets them."""

import numpy as np

from finitega.experiment import Start
from gacore.engine import Engine
from gacore.scalars import Array
from gacore.strings import index_bits


def is_on_classes(model: Engine) -> bool:
    return model.space.size == model.length + 1


def state_bits(model: Engine) -> Array:
    """One string for each state, as rows of bits."""
    states, length = model.space.size, model.length
    return np.tri(states, length, -1, np.uint8) if is_on_classes(model) else index_bits(np.arange(states), length)


def start_in_states(start: Start, model: Engine) -> tuple[Array, Array]:
    """The first generation's counts if they are given (else nothing), and its expected population."""
    nobody, on_classes = np.zeros(0, dtype=np.int64), is_on_classes(model)
    if start.bits is None:
        law = model.uniform() if start.law is None else start.law if on_classes else model.lift(start.law)
        return nobody, np.array(law)
    where = start.bits @ (np.ones(model.length, dtype=np.int64) if on_classes else 1 << np.arange(model.length)[::-1])
    totals = np.bincount(where, start.law if start.copies is None else start.copies, model.space.size)
    return nobody if start.copies is None else totals.astype(np.int64), totals / totals.sum()
