"""Landscapes that reward schemas (Mitchell, Forrest & Holland 1991)."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import TYPE_CHECKING

from gacore.description import immutable, number
from gacore.errors import InputError
from gacore.frozen import FrozenMapping
from gacore.landscapes.base import Landscape
from gacore.landscapes.structure import read_schema, schema_average
from gacore.landscapes.terms import SchemaTerm, Terms
from gacore.scalars import Number, exact
from gacore.validation import COUNT, NATURAL, REAL, Bounds, Scalar, Scalars, require_at_most

if TYPE_CHECKING:
    from networkx import DiGraph

_MOST_ROAD_LOCI = 50_000_000
"""Every schema is written out in full."""


@immutable
class SchemaSum(Landscape):
    """The sum of the coefficients of the schemas that a string matches.

    Parameters
    ----------
    schemas : mapping
        Each schema, written with 0, 1 and *, and its coefficient.

    Examples
    --------
    >>> import gadyn as gd
    >>> landscape = gd.SchemaSum({"**11": 5, "1111": 31})
    >>> landscape("0011"), landscape("1111")
    (5.0, 36.0)
    """

    kind = "schema-sum"
    schemas: Mapping[str, Scalar] = number(many=True)

    def __post_init__(self) -> None:
        if not isinstance(self.schemas, Mapping) or not self.schemas:
            raise InputError(f'SchemaSum takes schemas with coefficients, as in {{"**11": 5}}, not {self.schemas!r}')
        self._define({s: REAL.check(f"SchemaSum coefficient of {s!r}", c) for s, c in self.schemas.items()})

    def _define(self, schemas: Mapping[str, Number]) -> None:
        length = len(str(next(iter(schemas))))
        for schema in schemas:
            read_schema(schema, max(length, 1))
        object.__setattr__(self, "schemas", FrozenMapping(schemas))
        self._set_length(length)

    def exact_terms(self) -> Terms:
        return self._read

    @cached_property
    def _read(self) -> Terms:
        terms = []
        offset: Number = 0
        for schema, coefficient in self.schemas.items():
            if defined := read_schema(schema, self.length):
                terms.append(SchemaTerm(tuple(defined), tuple(defined.values()), coefficient))
            else:
                offset = coefficient
        return Terms(self.length, offset, tuple(terms))

    def schema_averages(self) -> dict[str, Number]:
        """The exact mean fitness of each of the landscape's own schemas."""
        terms = self.exact_terms()
        return {schema: schema_average(terms, schema) for schema in self.schemas}

    def hierarchy(self) -> DiGraph:
        """A `networkx.DiGraph` with an edge from each schema to those just above it, which it supports.

        One schema is above another if its instances are a subset. Nodes hold `order`, `coefficient` and `average`.
        """
        import networkx

        defined = {schema: read_schema(schema, self.length).items() for schema in self.schemas}
        every = networkx.DiGraph()
        every.add_nodes_from(defined)
        every.add_edges_from((low, high) for low in defined for high in defined if defined[low] < defined[high])
        graph = networkx.transitive_reduction(every)
        for schema, average in self.schema_averages().items():
            graph.add_node(schema, order=len(defined[schema]), coefficient=self.schemas[schema], average=average)
        return graph


@immutable
class RoyalRoad(SchemaSum):
    """A binary tree of all-ones schemas, each worth its order.

    The variations are those of Mitchell, Forrest & Holland (1991, section 4).

    Parameters
    ----------
    blocks : int, default 8
        The number of schemas on the lowest level.
    block_size : int, default 8
        The number of loci in each.
    levels : int, optional
        Keep only so many levels from the top of the tree.
    missing : sequence of int, optional
        Orders to leave out. (16, 32) is the paper's road without intermediate levels.
    steepness : number, default 1
        A further factor on the coefficients for each level above the blocks.
    coefficients : sequence of numbers, optional
        The coefficients outright, one for each level that is kept, from the lowest.
    deceptive : sequence of int, optional
        Supporting schemas that ask for zeros, and so lead away from those above. They count from 0, level by
        level from the lowest, left to right.
    flipped : int, optional
        How many of a deceptive schema's first loci ask for zeros, by default all.

    Examples
    --------
    >>> import gadyn as gd
    >>> road = gd.RoyalRoad()
    >>> road("1" * 16 + "0" * 48), road.optimum
    (32.0, 256.0)
    """

    kind = "royal-road"
    schemas: Mapping[str, Scalar] = field(init=False, repr=False, compare=False)
    blocks: int = number(COUNT, default=8)
    block_size: int = number(COUNT, default=8)
    levels: int | None = number(COUNT, default=None)
    missing: Sequence[int] = number(COUNT, default=(), many=True)
    steepness: Scalar = number(Bounds(0), default=1)
    coefficients: Scalars | None = number(default=None, many=True)
    deceptive: Sequence[int] = number(NATURAL, default=(), many=True)
    flipped: int | None = number(COUNT, default=None)

    def __post_init__(self) -> None:
        Landscape.__post_init__(self)
        self._set_length(length := self.blocks * self.block_size)
        way_out = "for blocks without a tree, use Concatenated(RoyalRoad(1, 8), copies)"
        require_at_most("RoyalRoad blocks × length", self.blocks * length, _MOST_ROAD_LOCI, way_out)
        kept = self._kept_levels()
        if self.coefficients is not None and (len(self.coefficients) != len(kept) or self.steepness != 1):
            raise InputError(
                f"RoyalRoad coefficients is {self.coefficients}, but must have one entry for each of the orders "
                f"{list(kept.values())}, and steepness must then be left out"
            )
        spans: dict[tuple[int, int], Number] = {}
        for place, (level, order) in enumerate(kept.items()):
            for start in range(0, length, order):
                size = min(order, length - start)
                worth = size if self.steepness == 1 else size * exact(self.steepness) ** level
                # A last block without a partner moves up the tree unchanged, and counts once.
                spans.setdefault((start, size), worth if self.coefficients is None else self.coefficients[place])
        supporting = Bounds(0, len(spans) - 1 - ((0, length) in spans), integer=True, hint="only those support another")
        for position in self.deceptive:
            supporting.check("a position in RoyalRoad deceptive", position)
        schemas = {}
        for position, ((start, size), worth) in enumerate(spans.items()):
            zeros = min(self.flipped or size, size) if position in self.deceptive else 0
            schemas[("*" * start + "0" * zeros + "1" * (size - zeros)).ljust(length, "*")] = worth
        self._define(schemas)

    def _kept_levels(self) -> dict[int, int]:
        """{level: order}, where level 0 holds the blocks."""
        height = (self.blocks - 1).bit_length() + 1
        orders = [self.block_size * min(1 << level, self.blocks) for level in range(height)]
        levels = Bounds(1, height, integer=True).check("RoyalRoad levels", self.levels or height)
        kept = {k: order for k, order in enumerate(orders) if k >= height - levels and order not in self.missing}
        if not kept or not set(self.missing) <= set(orders):
            raise InputError(f"RoyalRoad missing is {self.missing}, but must list orders among {orders}, and leave one")
        return kept


@immutable
class Isolate(SchemaSum):
    """An optimum cut off by a desert (Mitchell, Forrest & Holland 1991, section 3).

    By default 5 σ(**11) − 16 σ(*111) + 5 σ(11**) − 16 σ(111*) + 31 σ(1111). Some strings have negative fitness,
    so proportional selection needs `Isolate() + 11` or more.

    Parameters
    ----------
    length : int, default 4
        A multiple of 4. A longer string repeats each locus.
    support : number, default 5
        The coefficient of the two schemas of order 2.
    desert : number, default -16
        That of the two of order 3.
    peak : number, default 31
        That of the optimum.

    Examples
    --------
    >>> import gadyn as gd
    >>> [gd.Isolate()(string) for string in ("0011", "0111", "1111")]
    [5.0, -11.0, 9.0]
    """

    kind = "isolate"
    schemas: Mapping[str, Scalar] = field(init=False, repr=False, compare=False)
    length: int = number(COUNT, default=4)
    support: Scalar = number(default=5)
    desert: Scalar = number(default=-16)
    peak: Scalar = number(default=31)

    def __post_init__(self) -> None:
        Landscape.__post_init__(self)
        if self.length % 4:
            raise InputError(f"Isolate length is {self.length}, but must be a multiple of 4")
        short = {
            "**11": self.support,
            "*111": self.desert,
            "11**": self.support,
            "111*": self.desert,
            "1111": self.peak,
        }
        self._define({"".join(symbol * (self.length // 4) for symbol in schema): c for schema, c in short.items()})
