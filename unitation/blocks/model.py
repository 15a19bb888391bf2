"""The infinite-population model on the numbers of ones in several blocks of loci."""

from functools import cached_property
from math import inf
from typing import Self

from gacore.arithmetic import FLOAT64, Arithmetic, ArithmeticChoice, as_arithmetic
from gacore.engine import Engine, require_ga
from gacore.errors import InputError
from gacore.ga import GA
from gacore.model import Linearisation
from gacore.partitions import BlockClasses, BlocksLike, Partition
from gacore.partitions.invariance import operator_violation
from gacore.scalars import Array
from gacore.spaces import StateLike
from gacore.stored import stored_as
from unitation.blocks.conditioning import BlockConditioning
from unitation.blocks.halves import axes_of
from unitation.blocks.limits import has_room_for_a_matrix, products, require_room_for_a_matrix, size_refusal
from unitation.blocks.starts import BlockStarts
from unitation.blocks.symmetry import BlockSymmetry
from unitation.blocks.variation import Variation

_MOST_PREFERRING_DENSE = 256


@stored_as("BlockModel")
class BlockModel(Engine):
    """Vose's model on populations in which strings with equally many ones in each block are equally frequent.

    A population has one entry for each class of `BlockClasses`. The model is exact for such populations. One block
    is the unitation model, and a block for each locus is the full model. On N classes a step takes about N² products
    with uniform crossover, and N^(3/2) without. Every frequency keeps its relative accuracy.

    Parameters
    ----------
    ga : GA
        Its fitness depends only on the number of ones in each block. It has no, uniform or gene-pool crossover. It
        mutates by a number of flips, or by bit flips at one rate, and one back rate, in each block.
    blocks : sequence or BlockClasses, optional
        The sizes of consecutive blocks, or each block's loci. By default they are read from the GA. The model keeps
        them when a parameter changes, unless that changes the length.
    arithmetic : {"float64", "exact"} or Digits
        The kind of number to compute with.
    lump : bool
        Whether blocks that the GA lets swap are equally often in each state, so that a class is a multiset of counts.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.BlockModel(gd.GA(gd.Concatenated(gd.Trap(4), 4), mutation=0.005))
    >>> model.space.size, model.labels()[:3]
    (70, ['0+0+0+0', '0+0+0+1', '0+0+1+1'])
    >>> round(float(gd.iterate(model, model.uniform(), 10).mean_fitness[-1]), 9)
    7.418659374
    """

    title = "the block model"
    space: BlockClasses
    _variation: Variation

    def __init__(
        self,
        ga: GA,
        blocks: BlocksLike | BlockClasses | None = None,
        arithmetic: ArithmeticChoice = "float64",
        *,
        lump: bool = True,
    ) -> None:
        require_ga("BlockModel", ga)
        if isinstance(blocks, str | Arithmetic):
            raise InputError(f"the second argument of BlockModel is its blocks, not {blocks!r}", "pass arithmetic=...")
        self._given_space = blocks if isinstance(blocks, BlockClasses) else BlockClasses.of(ga, blocks, lump=lump)
        self._configure(ga, as_arithmetic(arithmetic), None)

    @classmethod
    def partition_for(cls, ga: GA) -> BlockClasses:
        return BlockClasses.of(ga)

    @classmethod
    def _obstacle(cls, ga: GA, space: Partition, arithmetic: Arithmetic, strings: Array | None) -> InputError | None:
        """The size depends on the blocks, and not on the GA alone."""
        assert isinstance(space, BlockClasses)
        too_large = size_refusal(ga, space, arithmetic) if operator_violation(ga) is None else None
        return too_large or super()._obstacle(ga, space, arithmetic, strings)

    def _configure(self, ga: GA, arithmetic: Arithmetic, previous: Self | None) -> None:
        if previous is not None and previous.length != ga.length:
            self._given_space = None
        super()._configure(ga, arithmetic, previous)

    def _prepare(self, previous: Self | None) -> None:
        self._given_space, self._axes = self.space, axes_of(self.space)
        self._variation = Variation(self.ga, self.arithmetic, None if previous is None else previous._variation)

    @classmethod
    def work(cls, ga: GA, space: BlockClasses) -> tuple[float, float]:
        """Roughly the multiplications in linearising a step and in applying its derivative, or inf past the limits."""
        return products(ga, space) if size_refusal(ga, space, FLOAT64) is None else (inf, inf)

    @property
    def mutation_rows(self) -> Array:
        """Row c is the distribution of the class that a string of class c mutates into."""
        require_room_for_a_matrix("the mutation matrix", self.space, self.arithmetic)
        return self._variation.mutation(self.space).matrix.T.copy()

    def advance(self, state: Array) -> Array:
        return self._variation.at(self.space, self._axes, self.selector.parents(state).population).offspring()

    def linearise(self, state: Array) -> Linearisation:
        parents = self.selector.parents(state)
        offspring, derivative = self._variation.at(self.space, self._axes, parents.population)
        matrices: list[Array] = []

        def dense() -> Array:
            if not matrices:
                matrices.append(parents.followed_by(derivative.dense()))
            return matrices[0]

        return Linearisation(
            offspring(),
            lambda direction: derivative.apply(parents.change(direction)),
            dense if has_room_for_a_matrix(self.space, self.arithmetic) else None,
            self.space.size <= _MOST_PREFERRING_DENSE,
        )

    def jacobian(self, state: StateLike) -> Array:
        require_room_for_a_matrix("a dense Jacobian", self.space, self.arithmetic)
        return super().jacobian(state)

    def parameter_derivative(self, state: StateLike, path: str) -> Array:
        if path == "crossover.rate":  # the step is linear in it
            return self.with_parameter(path, 1).step(state) - self.with_parameter(path, 0).step(state)
        return super().parameter_derivative(state, path)

    @property
    def starts(self) -> BlockStarts:
        return BlockStarts(self.space, self.selector, self._variation)

    @property
    def conditioning(self) -> BlockConditioning:
        return BlockConditioning(self.space, self.selector, self._variation)

    @cached_property
    def symmetry(self) -> BlockSymmetry:
        return BlockSymmetry(self.space, self.selector, self._variation)

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, blocks={self.space!r})"
