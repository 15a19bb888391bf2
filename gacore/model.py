"""The Model protocol: all that an analysis may know about a dynamical system."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.description import Parameter
from gacore.differences import derivative
from gacore.errors import InputError
from gacore.ga import GA
from gacore.scalars import Array, Number
from gacore.spaces import Space
from gacore.validation import unknown

Path = str | Callable[[Any], GA]
"""A dotted path such as "mutation.rate", or a function from a value to a GA."""


class Balance(NamedTuple):
    """One linear functional w of G(p) − p, computed without cancellation.

    Crossover conserves allele frequencies, so under weak mutation and selection they move by far less
    than rounding in G(p) − p. This keeps such fixed points, and their eigenvalue beside 1, resolved.
    """

    weights: Array
    value: float
    """w · (G(p) − p)."""
    sizes: Array
    """The size of the terms that each entry adds to `value`, per unit of it: what rounding is relative to."""
    gradient: Callable[[], Array] | None
    """w · (J − I), on directions within the state space. Few states need it, so it is computed on request."""


class Linearisation(NamedTuple):
    """The step at a state, with its derivative J as an operator and, on request, as a matrix."""

    image: Array
    apply: Callable[[Array], Array]
    """v ↦ J v."""
    dense: Callable[[], Array] | None = None
    """None for a matrix-free model."""
    prefers_dense: bool = False
    """Whether the matrix is the cheaper form at any size."""
    balance: Balance | None = None


class Block(NamedTuple):
    """Part of the derivative along directions that the model's own states cannot take.

    Its entries have one sign. Its eigenvalues count `multiplicity` times, and none has a modulus above both
    `bound` and the spectral radius of the first block.
    """

    multiplicity: int
    bound: float
    matrix: Callable[[], Array]
    scalings: Callable[[], Sequence[Array]]
    """As `Model.scalings`."""
    balance: Callable[[], Balance | None]
    column_sums: Callable[[], Array]
    """Those of `matrix`, without building it, and in any arithmetic."""


class Model(Protocol):
    """A map from states to states, with parameters. Subclass it to inherit the optional parts."""

    space: Space
    arithmetic: Arithmetic = FLOAT64
    ga: GA | None = None
    observable: str = "first coordinate"
    """What `observe` returns, for axis labels and tables."""

    def advance(self, state: Array) -> Array:
        """One step from a valid array, unchecked: this is what solvers call."""

    def linearise(self, state: Array) -> Linearisation:
        """The step and its derivative at a valid array, unchecked."""

    @property
    def parameters(self) -> Mapping[str, Parameter]: ...

    def with_parameter(self, path: Path, value: Any) -> Self:
        """The model at another value of one parameter. It is cheap, and never compiles."""

    def step(self, state: Any) -> Array:
        """The next state."""
        return self.advance(self.space.validate(state, self.arithmetic))

    def jacobian(self, state: Any) -> Array:
        """The matrix ∂step[i]/∂state[j]."""
        linear = self.linearise(self.space.validate(state, self.arithmetic))
        if linear.dense is not None:
            return linear.dense()
        return np.array([linear.apply(column) for column in np.eye(self.space.size)]).T

    def trajectory(self, start: Array, generations: int) -> Array:
        """`start` and the states that follow it, one to a row, unchecked."""
        states = self.arithmetic.zeros((generations + 1, len(start)))
        states[0] = start
        for generation in range(generations):
            states[generation + 1] = self.advance(states[generation])
        return states

    def parameter(self, path: str) -> Parameter:
        if path not in self.parameters:
            raise unknown("parameter", path, self.parameters)
        return self.parameters[path]

    def parameter_derivative(self, state: Any, path: str) -> Array:
        """∂step/∂parameter, by a fourth-order difference unless the model has a formula."""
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

    def seeds(self) -> Iterator[Array]:
        """Finitely many states that probably lie near fixed points, the likeliest first."""
        return iter(())

    def estimates(self) -> Iterator[Array]:
        """The fixed points of a far cheaper approximation to the map, stable or not."""
        return iter(())

    def random_state(self, rng: np.random.Generator) -> Array:
        """A start for a search, drawn so that any fixed point's neighbourhood has a chance."""
        return self.space.sample(rng)

    def in_float64(self) -> Self:
        """The same model in machine numbers, in which every search starts."""
        return self

    def homotopy(self) -> tuple[str, float, float] | None:
        """A parameter, with a range, along which fixed points tend to be linked to each other."""
        return None

    def usual_range(self, path: str) -> tuple[float, float]:
        """What a diagram covers when no range is given."""
        bounds = self.parameter(path).bounds
        if not np.isfinite([bounds.low, bounds.high]).all():
            raise InputError(f"{path} has no natural range; say from where to where it should run")
        return (bounds.low + 0.01 * (bounds.high - bounds.low) * bounds.excludes_low, bounds.high)

    def balance(self, state: Array) -> Balance | None:
        """The functional that `linearise` reports, without its gradient."""
        return None

    def scalings(self, state: Array) -> Sequence[Array]:
        """Diagonals D, the likeliest first, for which D⁻¹ J D may have well-conditioned eigenvalues."""
        return ()

    def undeflated(self, state: Array) -> Array | None:
        """At a fixed point, a better conditioned matrix with the derivative's eigenvalues and one more, 1."""
        return None

    def symmetry_blocks(self, state: Array) -> Iterator[Block]:
        """The rest of the derivative, where the model's states are the symmetric ones of a larger system.

        The blocks come in order of falling `bound`.
        """
        return iter(())

    def symmetries(self) -> Sequence[Array]:
        """Index permutations π that generate symmetries of the map: step(p[π]) = step(p)[π]."""
        return ()

    def kinks(self, state: Array) -> Array:
        """Functions of the state that change sign where the map is not smooth."""
        return np.empty(0)
