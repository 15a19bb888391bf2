"""Computer-assisted proofs about fixed points, and what follows from several of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Protocol, runtime_checkable

import numpy as np

from gacore import balls
from gacore.arithmetic import BALLS, Digits
from gacore.engine import Engine
from gacore.errors import InputError, LimitError, SolverError
from gacore.scalars import Array
from gacore.stored import stored_as
from gacore.validation import Scalars
from gadyn.dynamics.points import FixedPoints
from gadyn.dynamics.refinement import refine_fixed_point, require_engine
from gadyn.results.base import Listing, Result, along
from gadyn.results.text import Columns
from unitation import Pattern, blocks_of

MOST_STATES = 512
_FIRST_BITS = 128
_FINER, _ROUNDING = Digits(60), 1e-11
_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


@runtime_checkable
class Point(Protocol):
    """A result that holds one population of a model, as a fixed point does."""

    @property
    def model(self) -> object: ...
    @property
    def population(self) -> Array: ...


@stored_as("Certificate")
@dataclass(frozen=True, eq=False, repr=False)
class Certificate(Result):
    """A proof that exactly one fixed point lies near a population, and that it is in the simplex.

    Attributes
    ----------
    model : UnitationModel or FullModel
        The model whose fixed point it is.
    radius : float
        The point is within this distance of `population` in every entry.
    stable : bool
        If true, every eigenvalue of the derivative on strings is inside the unit circle. Otherwise one is outside.
    stable_in_model : bool
        The same for the model's own states. The two differ where symmetry breaks.
    mean_fitness : float
        That of the fixed point.
    bits : int
        The precision that the proof needed.
    population : ndarray
        The population that was given.

    Examples
    --------
    >>> import gadyn as gd
    >>> points = gd.fixed_points(gd.UnitationModel(gd.GA(gd.Needle(10, 6), mutation=0.1)))
    >>> certificate = gd.certify(points[0])
    >>> certificate.radius < 1e-12, certificate.bits
    (True, 128)
    """

    model: Engine
    radius: float
    stable: bool
    stable_in_model: bool
    mean_fitness: float
    bits: int
    population: Array = along("state")

    def headline(self) -> str:
        verdict = "stable" if self.stable else "unstable"
        aside = ", though stable among symmetric ones" if self.stable_in_model and not self.stable else ""
        return (
            f"Proved: exactly one fixed point lies within {self.radius:g} of this population, and it is in the "
            f"simplex.\nIt is {verdict} among all populations of strings{aside}."
        )

    def columns(self) -> Columns:
        return _table([self])


@stored_as("Certificates")
@dataclass(frozen=True, eq=False, repr=False)
class Certificates(Result, Listing[Certificate]):
    """Proofs about several points of one model: a sequence of `Certificate`.

    Attributes
    ----------
    certificates : tuple of Certificate
        One for each point whose proof succeeded.
    failures : tuple of str
        Why each of the other points got none.
    stable_count, unstable_count : int
        The numbers of fixed points that are proved to differ.
    conclusion : str
        What is proved, in words.

    Examples
    --------
    >>> import gadyn as gd
    >>> points = gd.fixed_points(gd.UnitationModel(gd.GA(gd.Needle(10, 6), mutation=0.1)))
    >>> proofs = gd.certify_all(points)
    >>> proofs.stable_count, proofs.unstable_count, proofs.failures
    (2, 1, ())
    """

    certificates: tuple[Certificate, ...]
    failures: tuple[str, ...]
    stable_count: int
    unstable_count: int
    conclusion: str

    @property
    def _items(self) -> tuple[Certificate, ...]:
        return self.certificates

    def headline(self) -> str:
        return "\n".join((self.conclusion, *self.failures))

    def columns(self) -> Columns:
        return _table(self.certificates)


def certify(point: Point | Engine, population: Scalars | None = None) -> Certificate:
    """Prove that exactly one fixed point lies near a point, and whether it is stable among all populations.

    The proof is Krawczyk's test. It runs the model's formulas in ball arithmetic on the GA's exact parameters,
    whatever the model's own arithmetic.

    Parameters
    ----------
    point : FixedPoint, ExactFixedPoint or model
        A fixed point, or a model if `population` is given.
    population : sequence of numbers, optional
        A population close to a fixed point of that model.

    Returns
    -------
    Certificate

    Raises
    ------
    SolverError
        If the proof fails, as it must at a bifurcation, at a kink, or too far from a fixed point.

    Examples
    --------
    >>> import gadyn as gd
    >>> points = gd.fixed_points(gd.UnitationModel(gd.GA(gd.Needle(10, 6), mutation=0.1)))
    >>> [gd.certify(point).stable for point in points]
    [True, False, True]
    """
    from gadyn.dynamics.refinement.newton import with_rising_precision
    from gadyn.exact.proof import prove

    model, given = _read(point) if population is None else (point, population)
    model = require_engine(model, "a proof", MOST_STATES)
    if model.selector.is_custom:
        raise InputError(
            f"{type(model.ga.selection).__name__} is differentiated numerically, which proves nothing; "
            "certify takes the built-in selection rules"
        )
    with balls.precision(_FIRST_BITS):
        model.space.validate(given, BALLS)
    centre = np.array(given, dtype=float if np.asarray(given).dtype == float else object)
    bits = _FIRST_BITS
    if isinstance(model.arithmetic, Digits):  # the enclosure keeps two thirds of the bits
        bits = max(bits, 3 * model.arithmetic.context.prec // 2)
    return Certificate(model, *with_rising_precision(lambda: prove(model, centre), bits), centre)


def certify_all(points: Iterable[Point]) -> Certificates:
    """Certify each fixed point of one model, and conclude how many stable ones it has at least.

    Where rounding alone defeats a proof, the certificate is for the same point to more digits.

    Parameters
    ----------
    points : iterable of FixedPoint or ExactFixedPoint
        A point that is given twice counts once. The result of `fixed_points` brings its asymmetric attractors too, and
        each counts with its images.

    Returns
    -------
    Certificates
        A point whose proof fails is reported in its `failures`.

    Examples
    --------
    >>> import gadyn as gd
    >>> points = gd.fixed_points(gd.UnitationModel(gd.GA(gd.Needle(10, 6), mutation=0.1)))
    >>> print(gd.certify_all(points).conclusion)
    at least two stable fixed points: proved
    at least one unstable fixed point: proved
    """
    pairs = [_read(point) for point in points]
    if len({(type(model), model.ga) for model, _ in pairs}) > 1:
        raise InputError("the points belong to different models, so they cannot be counted together; pass one model's")
    certificates, failures = [], []
    for index, pair in enumerate(pairs):
        try:
            certificates.append(_certify_or_refine(*pair))
        except SolverError as error:
            failures.append(f"point {index} is not certified: {error}")
    stable, unstable = (_count_distinct(c for c in certificates if c.stable == kind) for kind in (True, False))
    if isinstance(points, FixedPoints) and points.asymmetric:
        families = []
        for index, point in enumerate(points.asymmetric):
            try:
                families.append(_certify_or_refine(*_read(point)))
            except (SolverError, LimitError) as error:
                failures.append(f"asymmetric point {index} is not certified: {error}")
        certificates += families
        stable += _count_images(points.model, [family for family in families if family.stable])
    return Certificates(tuple(certificates), tuple(failures), stable, unstable, _conclusion(stable, unstable))


def _certify_or_refine(model: Engine, population: Array) -> Certificate:
    try:
        return certify(model, population)
    except SolverError:
        if model.arithmetic.is_float:
            finer = model.with_arithmetic(_FINER)
            refined = refine_fixed_point(finer, population)
            if abs(refined - _FINER.array(population)).max() < _ROUNDING:
                return certify(finer, refined)
        raise


def _read(point: object) -> tuple[Any, Any]:
    if not isinstance(point, Point):
        raise InputError(
            f"a {type(point).__name__} is not a fixed point; call certify(point), certify(model, population) "
            "or certify_all(points)"
        )
    return point.model, point.population


def _count_distinct(certificates: Iterable[Certificate]) -> int:
    """How many have boxes that do not meet, taking the tightest first."""
    kept: list[Certificate] = []
    for certificate in sorted(certificates, key=lambda c: c.radius):
        if all(_are_apart(certificate, other) for other in kept):
            kept.append(certificate)
    return len(kept)


def _count_images(model: object, families: list[Certificate]) -> int:
    """How many images of asymmetric points differ, in some allele frequency, by more than their boxes allow."""
    space = blocks_of(model) if isinstance(model, Engine) else None
    assert space is not None
    reach = max((2 * c.model.space.size * (c.radius + _ROUNDING) for c in families), default=0)
    loci, kept = list(chain(*space.blocks)), list[Pattern]()
    for family in families:
        pattern = Pattern.of(
            space, family.model.space.allele_frequencies(family.population.astype(float))[loci, 1], reach
        )
        if pattern.multiplicity > 1 and not any(pattern.is_near(other, reach * len(loci)) for other in kept):
            kept.append(pattern)
    return sum(pattern.multiplicity for pattern in kept)


def _are_apart(first: Certificate, second: Certificate) -> bool:
    with balls.precision(max(first.bits, second.bits)):
        gaps = abs(BALLS.array(first.population) - BALLS.array(second.population))
        return bool((gaps > BALLS.number(first.radius) + BALLS.number(second.radius)).any())


def _conclusion(stable: int, unstable: int) -> str:
    claims = [
        f"at least {_WORDS[count] if count < len(_WORDS) else count} {kind} fixed point{'s' * (count > 1)}: proved"
        for kind, count in (("stable", stable), ("unstable", unstable))
        if count
    ]
    return "\n".join(claims) or "nothing is proved"


def _table(certificates: Sequence[Certificate]) -> Columns:
    names = ("mean_fitness", "radius", "stable", "bits")
    return {name: [getattr(certificate, name) for certificate in certificates] for name in names}
