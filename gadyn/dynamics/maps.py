"""A user's own map as a model."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from gacore.description import Parameter
from gacore.differences import derivative
from gacore.errors import InputError
from gacore.hints import Starts
from gacore.model import Linearisation, Model, Path
from gacore.scalars import Array, Number
from gacore.spaces import Euclidean, Simplex
from gacore.validation import REAL, Bounds, unknown

_LARGEST_MATRIX = 2000


class Map(Model):
    """Any map x ↦ step(x, **parameters), for all the analyses.

    `step` takes the state as a 1-D array, and the parameters by name or as one dict. `start` is a typical
    state: searches begin near it, and it sets the scale of small differences. Everything else is optional:

    - `simplex=True` says that states are frequencies, which keeps solvers among them and leaves out the
      eigenvalue that would change their sum.
    - `bounds` gives a parameter's valid range, as in {"r": (0, 0.5)}.
    - `jacobian` is called as `step` is. Without it, differences give derivatives to about 11 digits.
    - `observable` maps a state to the number that is drawn and sorted by, by default the first entry.
    - `kinks`, called as `step` is, gives functions that change sign where the map is not smooth.
    """

    def __init__(
        self,
        step: Callable[..., Any],
        parameters: Mapping[str, Number] | None,
        start: Any,
        *,
        simplex: bool = False,
        bounds: Mapping[str, tuple[float, float]] | None = None,
        jacobian: Callable[..., Any] | None = None,
        observable: Callable[[Array], float] | None = None,
        kinks: Callable[..., Any] | None = None,
    ) -> None:
        if not isinstance(parameters, Mapping | None):
            raise InputError(f'parameters is {parameters!r}, but must be a dict such as {{"r": 3.2}}')
        values, ranges = dict(parameters or {}), dict(bounds or {})
        for name in ranges.keys() - values.keys():
            raise unknown("parameter", name, values)
        self._bounds = {name: Bounds(*ranges[name]) if name in ranges else REAL for name in values}
        self._values = {name: self._checked(name, value) for name, value in values.items()}
        self._step = _caller("step", step, values)
        self._jacobian = None if jacobian is None else _caller("jacobian", jacobian, values)
        self._kinks = None if kinks is None else _caller("kinks", kinks, values)
        self._observable = observable
        if observable is not None:
            self.observable = getattr(observable, "__name__", "<lambda>").replace("<lambda>", "observable")
        self.name = getattr(step, "__name__", type(step).__name__)
        size = int(np.size(start))
        # Differences are right only absolutely, so logarithms must not reach far down.
        self.space = Simplex(size, resolution=1e-5) if simplex else Euclidean(size)
        self.start = self.space.validate(start).copy()
        try:
            image = self.space.validate(self._step(self.start.copy(), self._values))
        except InputError as error:
            raise InputError(f"step(start) is not a state like start: {error}") from None
        if not simplex:
            typical = float(np.abs([self.start, image]).max()) or 1.0
            self.space = Euclidean(size, unit=float(np.clip(1, typical / 100, 10 * typical)))

    def _checked(self, name: str, value: Number) -> Number:
        kept = self._bounds[name].check(name, value)
        return kept if isinstance(kept, int) else float(kept)

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return {name: Parameter(value, self._bounds[name]) for name, value in self._values.items()}

    def with_parameter(self, path: Path, value: Any) -> Self:
        """`path` is a parameter's name, or a function from a value to a dict of parameters."""
        changes: Any = {path: value} if isinstance(path, str) else path(value)
        if not isinstance(changes, Mapping):
            raise InputError(f"a function given as a Map's parameter must return a dict, not {changes!r}")
        other = copy(self)
        other._values = dict(self._values)
        for name, changed in changes.items():
            self.parameter(name)
            other._values[name] = self._checked(name, changed)
        return other

    def advance(self, state: Array) -> Array:
        image = self._step(self.space.normalised(state).copy(), self._values)
        return self.space.normalised(np.array(image, dtype=float).reshape(self.space.size))

    def linearise(self, state: Array) -> Linearisation:
        size, image = self.space.size, self.advance(state)
        if self._jacobian is not None:
            given = np.array(self._jacobian(state.copy(), self._values), dtype=float).reshape(size, size)
            matrix = given - np.outer(given @ state, np.ones(size)) if isinstance(self.space, Simplex) else given
            return Linearisation(image, matrix.__matmul__, lambda: matrix, prefers_dense=True)

        def dense() -> Array:
            return np.array([self._along(state, unit) for unit in np.eye(size)]).T

        return Linearisation(image, lambda v: self._along(state, v), dense if size <= _LARGEST_MATRIX else None)

    def _along(self, state: Array, direction: Array) -> Array:
        """The derivative along a direction, by differences that stay in the space and clear of kinks."""
        if isinstance(self.space, Simplex) and direction.min() < 0:
            return self._along(state, np.maximum(direction, 0)) - self._along(state, np.maximum(-direction, 0))
        size = float(np.abs(direction).max())
        if size == 0:
            return np.zeros(len(state))
        unit = direction / size
        if isinstance(self.space, Simplex):
            low, scale = 0.0, 1 / float(unit.sum())
        else:
            low, scale = -np.inf, max(float(np.abs(state * unit).max()), min(1.0, self._typical(unit)))
        high = np.inf
        if self._kinks is not None:
            here = self.kinks(state) > 0
            clear = [np.array_equal(self.kinks(state + s * 5e-4 * scale * unit) > 0, here) for s in (-1, 1)]
            low, high = (low if clear[0] else 0.0), (high if clear[1] or low == 0 or not clear[0] else 0.0)
        return size * derivative(lambda t: self.advance(state + t * unit), 0.0, low, high, scale)

    def _typical(self, unit: Array) -> float:
        return float(np.abs(self.start * unit).max()) * 3 or 1.0

    def observe(self, states: Array) -> Number:
        if self._observable is None:
            return super().observe(states)
        return np.apply_along_axis(self._observable, -1, states)[()]

    def kinks(self, state: Array) -> Array:
        if self._kinks is None:
            return np.empty(0)
        return np.array(self._kinks(state.copy(), self._values), dtype=float).reshape(-1)

    @property
    def starts(self) -> Starts:
        return _StartsNear(self.space, self.start)

    def __repr__(self) -> str:
        return f"Map({self.name}, {self._values})"


class _StartsNear(Starts):
    def __init__(self, space: Euclidean, start: Array) -> None:
        super().__init__(space)
        self.start = start

    def typical(self) -> Array:
        return self.start.copy()

    def seeds(self) -> Iterator[Array]:
        centre = self.space.centre()
        yield from (self.typical(), centre, (centre + self.start) / 2)

    def random(self, rng: np.random.Generator) -> Array:
        if isinstance(self.space, Simplex):
            return self.space.sample(rng)
        spread = np.abs(self.start) if rng.random() < 0.5 else self.space.unit ** rng.integers(2)
        state: Array = self.start + self.space.sample(rng) * spread
        return state


def _caller(role: str, function: Callable[..., Any], names: Sequence[str] | Mapping[str, Any]) -> Callable[..., Any]:
    """`function` as one of (state, dict of parameters), whichever way it takes them."""
    if not callable(function):
        raise InputError(f"{role} is {function!r}, but must be a function of the state and the parameters")
    signature = inspect.signature(function)
    for call in (_by_name, _as_dict):
        try:
            call(signature.bind, None, dict.fromkeys(names))
        except TypeError:
            continue
        return lambda state, values, call=call: call(function, state, values)
    raise InputError(
        f"{role}{signature} must take the state and then the parameters {list(names)}, by name or as a dict"
    )


def _by_name(function: Callable[..., Any], state: Any, values: dict[str, Any]) -> Any:
    return function(state, **values)


def _as_dict(function: Callable[..., Any], state: Any, values: dict[str, Any]) -> Any:
    return function(state, dict(values))
