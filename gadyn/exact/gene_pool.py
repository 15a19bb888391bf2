"""The gene-pool model's fixed points and folds, as equations in one variable."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.crossover import GenePool
from gacore.engine import Engine
from gacore.errors import InputError, LimitError
from gacore.ga import GA
from gacore.landscapes.unitation import Needle
from gacore.mutation import BitFlip
from gacore.scalars import exact, is_symbolic
from gacore.selection.base import is_compiled
from gacore.stored import stored_as
from gadyn.results.base import Result
from gadyn.results.text import Columns
from unitation import UnitationModel

if TYPE_CHECKING:
    from sympy import Expr, Symbol

_MOST_CLASSES = 2000
_MOST_RANKS = 60


@stored_as("GenePoolEquation")
@dataclass(frozen=True, eq=False, repr=False)
class GenePoolEquation(Result):
    """The gene-pool model as SymPy expressions in x, the frequency of ones at each locus.

    Attributes
    ----------
    ga : GA
        The GA that they describe.
    variable : sympy.Symbol
        x.
    selected, map : sympy.Expr
        The frequency after selection, and after a whole generation.
    equation : sympy.Expr
        Its roots in [0, 1] are the fixed points, with the classes binomial in x.
    fold_condition : sympy.Expr
        At a fold, this is zero as well.

    Examples
    --------
    >>> import gadyn as gd
    >>> import sympy
    >>> ga = gd.GA(gd.Needle(3, sympy.Symbol("h")), crossover=gd.GenePool(), mutation=sympy.Symbol("mu"))
    >>> gd.gene_pool_equation(ga).selected
    x/(h*(1 - x)**3 - (1 - x)**3 + 1)
    """

    ga: GA
    variable: Symbol
    selected: Expr
    map: Expr
    equation: Expr
    fold_condition: Expr

    def latex(self) -> str:
        """The fixed-point equation and the fold condition, as two lines of an `aligned` environment."""
        import sympy

        lines = (f"0 &= {sympy.latex(expression)}" for expression in (self.equation, self.fold_condition))
        return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"

    def headline(self) -> str:
        return f"Fixed points have equation = 0 in the frequency {self.variable} of ones, and folds have both."

    def columns(self) -> Columns:
        return {"name": ["equation", "fold_condition"], "expression": [self.equation, self.fold_condition]}


def gene_pool_equation(ga: GA | Engine, length: Symbol | None = None) -> GenePoolEquation:
    """The fixed-point equation and the fold condition of a GA with `GenePool()` crossover.

    Gene-pool crossover leaves the loci independent, so a symmetric population is one number. The equations have a
    term for each class whose fitness is not the commonest.

    Parameters
    ----------
    ga : GA or model
        Its landscape is of unitation, and its selection proportional, Boltzmann, by tournament or by linear ranking.
    length : sympy.Symbol, optional
        A symbol in place of the length of a `Needle`.

    Returns
    -------
    GenePoolEquation

    Examples
    --------
    >>> import gadyn as gd
    >>> import sympy
    >>> ga = gd.GA(gd.Needle(3, sympy.Symbol("h")), crossover=gd.GenePool(), mutation=sympy.Symbol("mu"))
    >>> gd.gene_pool_equation(ga, length=sympy.Symbol("ell")).equation
    mu + x*(1 - 2*mu)/(h*(1 - x)**ell - (1 - x)**ell + 1) - x
    """
    import sympy

    ga = ga.ga if isinstance(ga, Engine) else ga
    _require_gene_pool(ga)
    x = sympy.Symbol("x")
    if any(sympy.sympify(value).has(x) for value in (length or 0, *(p.value for p in ga.parameters.values()))):
        raise InputError("the GA uses the symbol x, which stands for the allele frequency here; rename it")
    levels, shares, ones = zip(*_levels(ga, x, length), strict=True)
    # Running sums of long expressions are slow, so the shares go in by name.
    names, one_names = ([sympy.Dummy() for _ in levels] for _ in range(2))
    factors = ga.selection.factors(np.array(levels), np.array(names))
    meanings = dict(zip(names + one_names, shares + ones, strict=True))
    selected = _over_one_denominator(factors, one_names).xreplace(meanings)
    assert isinstance(ga.mutation, BitFlip)
    up, down = (exact(rates[0]) for rates in ga.mutation.locus_rates(1))
    image = up + (1 - up - down) * selected
    return GenePoolEquation(ga, x, selected, image, image - x, _derivative(image, x) - 1)


def _require_gene_pool(ga: Any) -> None:
    if not isinstance(ga, GA):
        raise InputError(f"gene_pool_equation takes a GA or a model, not a {type(ga).__name__}")
    if not (isinstance(ga.crossover, GenePool) and ga.crossover.rate == 1):
        raise InputError(f"crossover is {ga.crossover!r}, but only GenePool(rate=1) reduces a GA to one variable")
    if not (is_compiled(ga.selection) and ga.selection.is_smooth):
        raise InputError(
            f"{type(ga.selection).__name__} has no single formula on all of [0, 1]; "
            "use Proportional, Boltzmann, Tournament or LinearRanking"
        )
    if (refusal := UnitationModel.refusal(ga, "exact")) is not None:
        raise refusal
    if not isinstance(ga.mutation, BitFlip):
        raise InputError(
            f"{type(ga.mutation).__name__} leaves the loci dependent, so one variable does not do", "use BitFlip"
        )


def _levels(ga: GA, x: Any, length: Any) -> list[tuple[Any, Any, Any]]:
    """Each fitness, with its share of the population and its share of the ones, in rising order if that matters."""
    import sympy

    values = ga.landscape.unitation_values()
    assert values is not None
    if length is not None and not (isinstance(ga.landscape, Needle) and is_symbolic(length)):
        raise InputError(f"length is {length!r}; it may only be a SymPy symbol, in place of a Needle's length")
    ga.selection.check_fitness(np.array(list(set(values)), dtype=object))
    classes = defaultdict(list)
    for u, value in enumerate(values):
        classes[value].append(u)
    commonest = max(classes, key=lambda value: (len(classes[value]), classes[value][-1]))
    others = len(values) - len(classes.pop(commonest))
    if others > (most := _MOST_RANKS if ga.selection.ranks else _MOST_CLASSES):
        raise LimitError(
            f"{others:,} classes differ from the commonest fitness, and equations that long would not finish in "
            f"reasonable time; with this selection rule {most:,} would"
        )
    n = sympy.sympify(ga.length if length is None else length)
    rows = []
    for value, members in classes.items():
        chances = {u: sympy.binomial(n, u) * x**u * (1 - x) ** (n - u) for u in members}
        rows.append((value, sympy.Add(*chances.values()), sympy.Add(*(u * c / n for u, c in chances.items()))))
    rows.append((commonest, 1 - sympy.Add(*(row[1] for row in rows)), x - sympy.Add(*(row[2] for row in rows))))
    if ga.selection.ranks:
        if any(is_symbolic(row[0]) and row[0].free_symbols for row in rows):
            raise InputError(f"{type(ga.selection).__name__} ranks strings, and symbolic fitness values have no order")
        rows.sort(key=lambda row: row[0])
    return [(sympy.sympify(value), share, ones) for value, share, ones in rows]


def _over_one_denominator(factors: Any, ones: Any) -> Any:
    """Σ factor × ones, with the mean fitness that all factors are divided by written once."""
    import sympy

    parts = defaultdict(list)
    for factor, share in zip(factors, ones, strict=True):
        pieces = sympy.Mul.make_args(factor)
        divisors = tuple(piece for piece in pieces if piece.is_Pow and piece.exp == -1)
        parts[divisors].append(sympy.Mul(*(piece for piece in pieces if piece not in divisors), share))
    return sympy.Add(*(sympy.Mul(sympy.Add(*terms), *divisors) for divisors, terms in parts.items()))


def _derivative(expression: Any, x: Any) -> Any:
    """What `sympy.diff` gives for sums, products and powers, which takes it minutes on a thousand classes."""
    import sympy

    @cache
    def slope(part: Any) -> Any:
        if part.is_Add:
            return sympy.Add(*map(slope, part.args))
        if part.is_Mul:
            varying = [(i, slope(factor)) for i, factor in enumerate(part.args) if slope(factor) != 0]
            return sympy.Add(*(sympy.Mul(*part.args[:i], change, *part.args[i + 1 :]) for i, change in varying))
        if part.is_Pow and slope(part.base) != 0:  # no exponent depends on x
            return sympy.Mul(part.exp, part.base ** (part.exp - 1), slope(part.base))
        return sympy.Integer(1 if part == x else 0)

    return slope(expression)
