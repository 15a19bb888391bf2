"""A user's own map as a model."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gacore.description import Parameter
from gacore.errors import InputError
from gacore.hints import Conditioning, Starts
from gacore.model import Linearisation, Model, Path
from gacore.scalars import Array, Number
from gacore.spaces import Box, Simplex
from gacore.validation import REAL, Bounds, is_sequence, unknown
from gadyn.numerics.differences import DERIVATIVE_ERROR, differentiate, jumps
from gadyn.numerics.tolerances import ROUGH

_LARGEST_MATRIX = 2000

type Limits = tuple[float | None, float | None]


class Map(Model):
    """Any map x ↦ step(x, **parameters) of real states, for all the analyses.

    Parameters
    ----------
    step : callable
        Takes the state as a 1-D array, and the parameters by name or as one dict.
    parameters : dict or None
        Each parameter's value.
    start : array_like
        A typical state. Searches begin near it, and it sets each entry's scale.
    simplex : bool
        States are frequencies. This keeps solvers among them, and leaves out the eigenvalue that changes their sum.
    domain : (low, high), or one pair for each entry
        Bounds on the states, with None for no bound. Nothing outside them is listed or counted.
    wrap : float, or one for each entry
        The period of an entry that is an angle, with None for one that is not.
    bounds : dict, optional
        Each parameter's valid range, as in {"r": (0, 0.5)}.
    jacobian : callable, optional
        Called as `step` is. Without it, differences give derivatives to about 11 digits.
    observable : callable, optional
        From a state to the number that is drawn and sorted by. By default it is the first entry.
    kinks : callable, optional
        Called as `step` is. It gives functions that change sign where the map is not smooth.

    Examples
    --------
    >>> import gadyn as gd
    >>> logistic = gd.Map(lambda x, r: r * x * (1 - x), {"r": 2.5}, start=0.3, domain=(0, 1))
    >>> [(round(float(point.population[0]), 9), point.stable) for point in gd.fixed_points(logistic)]
    [(0.0, False), (0.6, True)]
    """

    def __init__(
        self,
        step: Callable[..., ArrayLike],
        parameters: Mapping[str, float] | None,
        start: ArrayLike,
        *,
        simplex: bool = False,
        domain: Limits | Sequence[Limits | None] | None = None,
        wrap: float | Sequence[float | None] | None = None,
        bounds: Mapping[str, tuple[float, float]] | None = None,
        jacobian: Callable[..., ArrayLike] | None = None,
        observable: Callable[[Array], float] | None = None,
        kinks: Callable[..., ArrayLike] | None = None,
    ) -> None:
        if not isinstance(parameters, Mapping | None):
            raise InputError(f'parameters is {parameters!r}, but must be a dict such as {{"r": 3.2}}')
        if simplex and (domain is not None or wrap is not None):
            raise InputError("frequencies have their own domain and do not wrap; leave out simplex, or domain and wrap")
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
        self.space = Simplex(size) if simplex else Box(size, *_limits(domain, size), _periods(wrap, size))
        self.start = self.space.read(_real("start", start)).copy()
        try:
            image = self.space.validate(_real("step", self._step(self.start.copy(), self._values)))
        except InputError as error:
            raise InputError(f"step(start) is not a state like start: {error}") from None
        if isinstance(self.space, Box):
            typical = np.abs([self.start, image]).max(axis=0)
            typical[typical == 0] = typical.max() or 1.0
            self.space = self.space.in_units(np.clip(1, ROUGH * typical, 10 * typical))

    def _checked(self, name: str, value: Number) -> Number:
        kept = self._bounds[name].check(name, value)
        return kept if isinstance(kept, int) else float(kept)

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return {name: Parameter(value, self._bounds[name]) for name, value in self._values.items()}

    def with_parameter(self, path: Path, value: Number) -> Self:
        """`path` is a parameter's name, or a function from a value to a dict of parameters."""
        changes: Any = {path: value} if isinstance(path, str) else path(value)
        if not isinstance(changes, Mapping):
            raise InputError(f"a function given as a Map's parameter must return a dict, not {changes!r}")
        other = copy(self)
        other._values = dict(self._values)
        for name, changed in changes.items():
            if name not in self._values:
                raise unknown("parameter", name, self._values)
            other._values[name] = self._checked(name, changed)
        return other

    def advance(self, state: Array) -> Array:
        image = _real("step", self._step(self.space.normalised(state).copy(), self._values))
        return self.space.normalised(np.array(image, dtype=float).reshape(self.space.size))

    def linearise(self, state: Array) -> Linearisation:
        size, image = self.space.size, self.advance(state)
        if self._jacobian is not None:
            given = np.array(self._jacobian(state.copy(), self._values), dtype=float).reshape(size, size)
            matrix = given - np.outer(given @ state, np.ones(size)) if isinstance(self.space, Simplex) else given
            return Linearisation(image, matrix.__matmul__, lambda: matrix, prefers_dense=True)

        def dense() -> Array:
            return np.array([self._along(state, image, unit) for unit in np.eye(size)]).T

        return Linearisation(image, lambda v: self._along(state, image, v), dense if size <= _LARGEST_MATRIX else None)

    def _along(self, state: Array, image: Array, direction: Array) -> Array:
        """The derivative along a direction, by differences on each entry's own scale."""
        if isinstance(self.space, Simplex) and direction.min() < 0:
            gain, loss = (self._along(state, image, np.maximum(sign * direction, 0)) for sign in (1, -1))
            return gain - loss
        reach = float(np.abs(direction / self._scale(state)).max())
        if reach == 0:
            return np.zeros(len(state))
        return reach * differentiate(self._change(state, image, direction / reach), self._scale(image))

    def _scale(self, state: Array) -> Array:
        if isinstance(self.space, Simplex):
            return np.where(state > 0, state, 1.0)
        scale: Array = np.maximum(
            np.abs(state), np.minimum(self.space.units(), 3 * np.abs(self.start) + (self.start == 0))
        )
        return scale

    def _change(self, state: Array, image: Array, direction: Array) -> Callable[[float], Array]:
        """How the image changes along a line. It is NaN outside the space, and past a kink."""
        sides = self.kinks(state) > 0

        def change(t: float) -> Array:
            moved = state + t * direction
            is_outside = (
                np.abs(self.space.clipped(moved) - moved).sum() > np.abs(self.space.clipped(state) - state).sum()
            )
            if is_outside or (self._kinks is not None and not np.array_equal(self.kinks(moved) > 0, sides)):
                return np.full(len(state), np.nan)
            return self.space.difference(self.advance(moved), image)

        return change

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
        return _MapStarts(self)

    @property
    def conditioning(self) -> Conditioning:
        return _MapConditioning(self)

    def __repr__(self) -> str:
        return f"Map({self.name}, {self._values})"


class _MapStarts(Starts):
    def __init__(self, model: Map) -> None:
        super().__init__(model.space)
        self.start = model.start

    def typical(self) -> Array:
        return self.start

    def seeds(self) -> Iterator[Array]:
        centre = self.space.clipped(self.space.centre())
        yield from (self.start, centre, (centre + self.start) / 2)

    def random(self, rng: np.random.Generator) -> Array:
        """Around the start, on its own scale or on another. Some entries are 0, where models of populations rest."""
        if isinstance(self.space, Simplex):
            return self.space.sample(rng)
        spread = np.abs(self.start) if rng.random() < 0.5 else self.space.units() ** rng.integers(2)
        state = self.start + self.space.sample(rng) * spread
        low, high = self.space.limits()
        if np.isfinite(high - low).any():
            state = np.where(np.isfinite(high - low), low + rng.random(len(state)) * (high - low), state)
        state[rng.random(len(state)) < 1 / 8] = 0
        return self.space.normalised(self.space.clipped(2 * self.space.clipped(state) - state))


class _MapConditioning(Conditioning):
    def __init__(self, model: Map) -> None:
        self.model = model
        if model._jacobian is None:
            self.derivative_error = DERIVATIVE_ERROR

    def require_smooth(self, state: Array) -> None:
        model = self.model
        if isinstance(model.space, Box) and model.space.size <= _LARGEST_MATRIX:
            image, scale = model.advance(state), model._scale(state)
            for index, direction in enumerate(np.diag(scale)):
                if jumps(model._change(state, image, direction), np.maximum(model._scale(image), model.space.units())):
                    raise InputError(
                        f"the map jumps at its fixed point {state.tolist()}, along entry {index}; if that entry is "
                        "an angle, give its period as wrap=, and else give the jump as one of the kinks"
                    )


def _real(what: str, values: ArrayLike) -> ArrayLike:
    if np.iscomplexobj(values):
        raise InputError(
            f"{what} has complex numbers, but states are real; make the two parts two entries of the state"
        )
    return values


def _limits(domain: Any, size: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
    pairs = list(domain) if is_sequence(domain) and any(map(is_sequence, domain)) else [domain] * size
    pairs = [(None, None) if pair is None else pair for pair in pairs]
    if len(pairs) != size or not all(is_sequence(pair) and len(pair) == 2 for pair in pairs):
        raise InputError(f"domain is {domain!r}, but must be a pair (low, high), or one for each of the {size} entries")
    lows, highs = (
        tuple(far if end is None or end == far else float(REAL.check("an end of the domain", end)) for end in ends)
        for ends, far in zip(zip(*pairs, strict=True), (-np.inf, np.inf), strict=True)
    )
    if any(low >= high for low, high in zip(lows, highs, strict=True)):
        raise InputError(f"domain is {domain!r}, but each low end must be below its high end")
    return lows, highs


def _periods(wrap: Any, size: int) -> tuple[float, ...]:
    periods = list(wrap) if is_sequence(wrap) else [wrap] * size
    if len(periods) != size:
        raise InputError(f"wrap has {len(periods)} entries, but must be one period, or one for each of the {size}")
    return tuple(
        0.0 if period is None else float(Bounds(0, excludes_low=True).check("wrap", period)) for period in periods
    )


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
