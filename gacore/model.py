"""The Model base class: all that an analysis may know about a dynamical system."""

from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.description import Parameter
from gacore.differences import derivative
from gacore.errors import InputError
from gacore.ga import GA
from gacore.hints import Conditioning, SlowMode, Starts, Symmetry
from gacore.scalars import Array, Number
from gacore.spaces import Space, StateLike
from gacore.validation import unknown

Path = str | Callable[[Any], GA]
"""A dotted path such as "mutation.rate", or a function from a value to a GA."""


class Linearisation(NamedTuple):
    """The step at a state, with its derivative J as an operator and, on request, as a matrix.

    Attributes
    ----------
    image : ndarray
        The next state.
    apply : callable
        v ↦ J v.
    dense : callable, optional
        Builds J. Without it, the analyses use Krylov methods.
    prefers_dense : bool
        Whether the matrix is the cheaper form at any size.
    slow_mode : SlowMode, optional
        A combination of the equations that is known without cancellation.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.Map(lambda x: x * x, {}, 0.5)
    >>> linear = model.linearise(model.start)
    >>> linear.image.tolist(), linear.dense().round(9).tolist()
    ([0.25], [[1.0]])
    """

    image: Array
    apply: Callable[[Array], Array]
    dense: Callable[[], Array] | None = None
    prefers_dense: bool = False
    slow_mode: SlowMode | None = None


class _RequiresSpace(ABCMeta):
    """`space` may be set in `__init__`, where an abstract member cannot see it."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        model = super().__call__(*args, **kwargs)
        if not isinstance(getattr(model, "space", None), Space):
            raise TypeError(f"{cls.__name__} needs a `space`, such as Euclidean(3) or Simplex(4); set one")
        return model


class Model(metaclass=_RequiresSpace):
    """A map from states to states, with parameters.

    A subclass gives five members: `space`, `advance`, `linearise`, `parameters` and `with_parameter`. Every
    analysis works with those alone. A model that knows more overrides `starts`, `conditioning` or `symmetry`.

    Attributes
    ----------
    space : Euclidean or Simplex
        What a state is. It may be a class attribute, or be set in `__init__`.
    ga : GA or None
        The GA that is modelled, if any.
    observable : str
        The name of what `observe` returns, for axis labels and tables.

    Examples
    --------
    >>> import gadyn as gd
    >>> class Halving(gd.Model):
    ...     space = gd.Euclidean(1)
    ...     def __init__(self, a):
    ...         self.a = a
    ...     def advance(self, x):
    ...         return self.a + x / 2
    ...     def linearise(self, x):
    ...         return gd.Linearisation(self.advance(x), lambda v: v / 2)
    ...     @property
    ...     def parameters(self):
    ...         return {"a": gd.Parameter(self.a, gd.Bounds())}
    ...     def with_parameter(self, path, value):
    ...         return Halving(value)
    >>> gd.fixed_points(Halving(3.0))[0].population.round(9).tolist()
    [6.0]
    """

    space: Space
    arithmetic: Arithmetic = FLOAT64
    ga: GA | None = None
    observable: str = "first coordinate"

    @abstractmethod
    def advance(self, state: Array) -> Array:
        """One step from a valid array, unchecked: this is what solvers call."""

    @abstractmethod
    def linearise(self, state: Array) -> Linearisation:
        """The step and its derivative at a valid array, unchecked."""

    @property
    @abstractmethod
    def parameters(self) -> Mapping[str, Parameter]:
        """The value and the bounds of each parameter, by its path."""

    @abstractmethod
    def with_parameter(self, path: Path, value: Number) -> Self:
        """The model at another value of one parameter. It is cheap, and never compiles."""

    # These three are not cached, so that a copy of a model never answers for the original.

    @property
    def starts(self) -> Starts:
        """States from which to iterate or to search."""
        return Starts(self.space)

    @property
    def conditioning(self) -> Conditioning:
        """Forms of the equations that lose fewer digits."""
        return Conditioning()

    @property
    def symmetry(self) -> Symmetry:
        """The symmetries of the map."""
        return Symmetry()

    def step(self, state: StateLike) -> Array:
        """The next state, G(state).

        Parameters
        ----------
        state : array_like
            A state of `space`. It is checked.

        Returns
        -------
        ndarray
        """
        return self.advance(self.space.validate(state, self.arithmetic))

    def jacobian(self, state: StateLike) -> Array:
        """The matrix ∂step[i]/∂state[j].

        Parameters
        ----------
        state : array_like
            A state of `space`.

        Returns
        -------
        ndarray of shape (space.size, space.size)
        """
        linear = self.linearise(self.space.validate(state, self.arithmetic))
        if linear.dense is not None:
            return linear.dense()
        return np.array([linear.apply(column) for column in np.eye(self.space.size)]).T

    def trajectory(self, start: Array, generations: int) -> Array:
        """`start` and the states that follow it, one to a row, unchecked. Unlike `iterate`, it can underflow."""
        states = self.arithmetic.zeros((generations + 1, len(start)))
        states[0] = start
        for generation in range(generations):
            states[generation + 1] = self.advance(states[generation])
        return states

    def parameter(self, path: str) -> Parameter:
        """The value and the bounds of one parameter."""
        if path not in self.parameters:
            raise unknown("parameter", path, self.parameters)
        return self.parameters[path]

    def parameter_derivative(self, state: StateLike, path: str) -> Array:
        """∂step/∂parameter, by a fourth-order difference unless the model has a formula.

        Parameters
        ----------
        state : array_like
            A state of `space`.
        path : str
            The parameter, such as "mutation.rate".

        Returns
        -------
        ndarray
        """
        state = self.space.validate(state, self.arithmetic)
        value, bounds = self.parameter(path)
        if bounds.integer or value is None:
            raise InputError(f"{path} is {value}, not a real number, so nothing can be differentiated by it")
        if not self.arithmetic.is_float:
            raise InputError(f"the derivative by {path} is numerical; use float64, or make {path} a symbol")
        x = float(value)
        return derivative(
            lambda v: self.with_parameter(path, v).advance(state),
            x,
            bounds.low,
            bounds.high,
            max(abs(x), 0.01),
        )

    def observe(self, states: Array) -> Number:
        """The scalar by which states are sorted and drawn, for one state or for rows of them."""
        return states[..., 0][()]

    def in_float64(self) -> Self:
        """The same model in machine numbers, in which every search starts."""
        return self

    def usual_range(self, path: str) -> tuple[float, float]:
        """What a diagram covers when no range is given."""
        bounds = self.parameter(path).bounds
        if not np.isfinite([bounds.low, bounds.high]).all():
            raise InputError(f"{path} has no natural range; say from where to where it should run")
        return (bounds.low + 0.01 * (bounds.high - bounds.low) * bounds.excludes_low, bounds.high)

    def kinks(self, state: Array) -> Array:
        """Functions of the state that change sign where the map is not smooth."""
        return np.empty(0)
