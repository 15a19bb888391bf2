"""Replacement: which of the parents and their children make the next generation of a finite population."""

from gacore.description import Description, immutable, number
from gacore.selection.base import Selection
from gacore.selection.rules import RandomSelection
from gacore.stored import stored_as
from gacore.validation import COUNT


@stored_as("Replacement")
class Replacement(Description):
    """Who survives a generation: the base class of `Plus`, `Comma` and `Elitism`.

    Without one, the children replace all their parents. The infinite-population models take none.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.Replacement.from_dict({"kind": "plus", "offspring": 8})
    Plus(offspring=8)
    """

    def infinite_limit(self, selection: Selection) -> str | None:
        """Advice on the GA without replacement that this one tends to in a large population, if there is one."""
        return None


@immutable
class Plus(Replacement):
    """(μ+λ): the best μ of the μ parents and their λ children survive.

    μ is the size of the population. A child that ties with a parent wins, and other ties fall at random.

    Parameters
    ----------
    offspring : int, default 1
        λ, the number of children in each generation.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.GA(gd.OneMax(100), mutation=0.01, replacement=gd.Plus(1)).selection
    RandomSelection()
    """

    kind = "plus"
    offspring: int = number(COUNT, default=1)


@immutable
class Comma(Replacement):
    """(μ,λ): the best μ of λ children survive, and no parent does.

    μ is the size of the population. Ties fall at random.

    Parameters
    ----------
    offspring : int
        λ, the number of children in each generation, which is at least μ.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.GA(gd.OneMax(50), mutation=0.02, replacement=gd.Comma(8)).selection
    RandomSelection()
    """

    kind = "comma"
    offspring: int = number(COUNT)

    def infinite_limit(self, selection: Selection) -> str | None:
        if type(selection) is not RandomSelection:
            return None
        return "leave it out and select by Truncation(μ/λ), which is the limit of the (μ,λ) children as both grow"


@immutable
class Elitism(Replacement):
    """The best few parents pass unchanged into the next generation, and children fill the rest.

    Parameters
    ----------
    count : int, default 1
        How many are kept, which is fewer than the population holds.

    Examples
    --------
    >>> import gadyn as gd
    >>> gd.GA(gd.RoyalRoad(), mutation=0.005, replacement=gd.Elitism(2)).selection
    Proportional()
    """

    kind = "elitism"
    count: int = number(COUNT, default=1)

    def infinite_limit(self, selection: Selection) -> str:
        return f"leave it out: the elite's share vanishes as the population grows, and {selection!r} alone remains"
