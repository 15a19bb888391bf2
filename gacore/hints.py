"""What a model may know beyond its map: where to start a search, how to stay accurate, and its symmetry.

Each class here knows nothing, which is always safe. A model that knows more returns a subclass.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gacore.scalars import Array
from gacore.spaces import Space


class Starts:
    """States from which to iterate or to search, in float64.

    Parameters
    ----------
    space : Euclidean or Simplex
        The model's state space.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.UnitationModel(gd.GA(gd.Needle(2, 3))).starts.typical().tolist()
    [0.25, 0.5, 0.25]
    """

    def __init__(self, space: Space) -> None:
        self.space = space

    def typical(self) -> Array:
        """The state to start from when the user names none. For a GA it is the random population."""
        return self.space.centre()

    def seeds(self) -> Iterator[Array]:
        """Finitely many states that probably lie near fixed points, the likeliest first."""
        yield self.typical()

    def peaks(self) -> Sequence[Callable[[], Array]] | None:
        """Makers of states whose orbits reach every attractor, or an image of it under the model's symmetry.

        A model that names them has its attractors sought by following orbits, with no search for saddles.
        """
        return None

    def off_peaks(self) -> Sequence[Array]:
        """Those few of the `peaks` that stand for attractors which only some values of the parameters have."""
        return ()

    def estimates(self) -> Iterator[Array]:
        """The fixed points of a far cheaper approximation to the map, stable or not."""
        return iter(())

    def random(self, rng: np.random.Generator) -> Array:
        """A start for a search, drawn so that any fixed point's neighbourhood has a chance."""
        return self.space.sample(rng)

    def homotopy(self) -> tuple[str, float, float] | None:
        """A parameter, with a range, along which fixed points tend to be linked to each other."""
        return None


class SlowMode(NamedTuple):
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


class CoarseDerivative(NamedTuple):
    """An estimate of the derivative J at a population: a few slow modes, and a diagonal for what they leave."""

    eigenvalues: Array
    """One for each mode, real and falling."""
    curvatures: Array
    """About how much each eigenvalue changes along one unit of its mode."""
    amplitudes: Callable[[Array], Array]
    """How much of each mode there is in a change of the population."""
    combine: Callable[[Array], Array]
    """The change in each entry's logarithm that these amplitudes make. An amplitude of 1 is far."""
    feedback: Callable[[Array], Array]
    """The amplitudes of (J − I) v, where v is a change that is given by that of each entry's logarithm."""
    diagonal: Array
    error: float
    """About how far the diagonal may be from the eigenvalues that it stands for."""
    is_reliable: bool
    """Whether the map is smooth and does not overshoot, so that an eigenvalue near the circle is real and positive."""
    warm_up: int
    """The plain generations that an orbit should run before this estimate is trusted to keep it in its basin."""


class Conditioning:
    """Forms of a model's equations and derivative that lose fewer digits than the plain ones.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.UnitationTable([1, 1]), mutation=1e-30))
    >>> model.conditioning.slow_mode(model.vertex(0)).value  # the change in the mean number of ones
    1e-30
    """

    derivative_error = 2.0**-47
    """The error that rounding leaves in an eigenvalue near the unit circle."""

    def require_smooth(self, state: Array) -> None:
        """Raise if the map is known to jump at a state, so that it has no derivative there."""

    def preconditioner(self, state: Array) -> Array | None:
        """An estimate of the derivative's diagonal, for solvers that have no matrix."""
        return None

    def slow_mode(self, state: Array) -> SlowMode | None:
        """The functional that `linearise` reports, without its gradient."""
        return None

    def scalings(self, state: Array) -> Sequence[Array]:
        """Diagonals D, the likeliest first, for which D⁻¹ J D may have well-conditioned eigenvalues."""
        return ()

    def coarse_derivative(self, state: Array) -> CoarseDerivative | None:
        """An estimate that costs about one step, with which an orbit can be followed in long strides."""
        return None

    def undeflated(self, state: Array) -> Array | None:
        """At a fixed point, a better conditioned matrix with the derivative's eigenvalues and one more, 1."""
        return None


class SymmetryBlock(NamedTuple):
    """Part of the derivative along directions that the model's own states cannot take.

    Its eigenvalues count `multiplicity` times, and none has a modulus above both
    `bound` and the spectral radius of the first block.
    """

    multiplicity: int
    bound: float
    matrix: Callable[[], Array]
    scalings: Callable[[], Sequence[Array]]
    """As `Conditioning.scalings`."""
    slow_mode: Callable[[], SlowMode | None]
    column_sums: Callable[[], Array]
    """Those of `matrix`, without building it, and in any arithmetic."""
    guess: Array | None = None
    """A positive vector that is roughly the leading eigenvector."""
    operator: Callable[[], tuple[Callable[[Array], Array], int]] | None = None
    """The action of `matrix` and its size, for a block that is large or has entries of both signs."""


class Symmetry:
    """The symmetries among a model's own states, and those that its states have built in.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.UnitationTable([2, 1, 2]), mutation=0.1))
    >>> [permutation.tolist() for permutation in model.symmetry.permutations()]
    [[2, 1, 0]]
    """

    @property
    def unchecked(self) -> str | None:
        """Where `blocks` may not decide stability: what was checked, in words."""
        return None

    def permutations(self) -> Sequence[Array]:
        """Index permutations π that generate symmetries of the map: step(p[π]) = step(p)[π]."""
        return ()

    def blocks(self, state: Array) -> Iterator[SymmetryBlock]:
        """The rest of the derivative, where the model's states are the symmetric ones of a larger system.

        The blocks come in order of falling `bound`.
        """
        return iter(())

    def spectrum_blocks(self, state: Array) -> Iterator[SymmetryBlock]:
        """Blocks that hold every eigenvalue once, where `blocks` has only those that decide stability."""
        return self.blocks(state)
