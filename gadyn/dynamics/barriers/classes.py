"""The classes on which ways out are sought: the coarsest that hold an attractor, and finer ones."""

from collections.abc import Iterator
from itertools import chain, takewhile

import numpy as np

from gacore.engine import Engine
from gacore.partitions import BlockClasses, Partition
from gacore.partitions.invariance import grouped
from gacore.scalars import Array
from gadyn.dynamics.stability import block_eigenvalues
from gadyn.numerics.tolerances import LAST_STEP, RESOLVED
from unitation import BlockModel, blocks_of


def lifted(populations: Array, coarse: Partition, fine: Partition) -> Array:
    """A population, or rows of them, with each class spread evenly over its strings."""
    if fine == coarse:
        return populations
    parents, sizes = coarse.class_of(fine.representatives()), coarse.class_sizes()
    shares = [size / sizes[parent] for size, parent in zip(fine.class_sizes(), parents, strict=True)]
    spread: Array = populations[..., parents] * shares
    return spread


def symmetrised(populations: Array, coarse: Partition, fine: Partition) -> Array:
    """Rows of populations on finer classes, without what the coarse ones cannot hold."""
    return lifted(populations @ np.eye(coarse.size)[coarse.class_of(fine.representatives())], coarse, fine)


def splits(model: Engine) -> Iterator[BlockClasses]:
    """Each way to cut one block of loci in two, or to set some interchangeable blocks apart from the others."""
    if (classes := blocks_of(model)) is None:
        return
    for index, blocks in enumerate(classes.sets):
        others = classes.sets[:index] + classes.sets[index + 1 :]
        if len(blocks) > 1:
            yield from (BlockClasses([*others, blocks[:k], blocks[k:]]) for k in range(1, len(blocks) // 2 + 1))
        else:
            (loci,) = blocks
            yield from (BlockClasses([*others, [loci[:k]], [loci[k:]]]) for k in range(1, len(loci) // 2 + 1))


def outline(classes: BlockClasses, coarse: Partition) -> list[tuple[int, ...]]:
    """What is alike in refinements that are images of each other."""
    homes = {}
    if isinstance(coarse, BlockClasses):
        homes = {locus: index for index, blocks in enumerate(coarse.sets) for locus in chain(*blocks)}
    return sorted((homes.get(blocks[0][0], 0), len(blocks), len(blocks[0])) for blocks in classes.sets)


def breaks_symmetry(model: Engine, state: Array) -> bool:
    """Whether a fixed point repels along a direction that the model's own classes cannot take."""
    blocks = takewhile(lambda pair: pair[0] == 0 or pair[1].bound > 1, enumerate(model.symmetry.blocks(state)))
    return any(np.abs(block_eigenvalues(block)).max() > 1 + RESOLVED for _, block in blocks)


def coarsest(model: Engine, state: Array) -> tuple[Engine, Array]:
    """A population of strings on classes of blocks, where those are fewer and hold both it and the GA."""
    ga = model.ga
    if blocks_of(model) is not None or not (own := BlockClasses.of(ga)).respected_by(ga):
        return model, state
    homes = {locus: index for index, block in enumerate(own.blocks) for locus in block}
    ones = model.space.allele_frequencies(state)[:, 1]
    alike = [int(np.argmax(np.abs(ones - share) < RESOLVED)) for share in ones]
    blocks = grouped(range(ga.length), ((homes[locus], alike[locus]) for locus in range(ga.length)))
    for lump in (True, False):
        classes = BlockClasses.of(ga, blocks, lump=lump)
        if classes.size < model.space.size and classes.respected_by(ga):
            summed = classes.project(state)
            if np.allclose(classes.lift(summed), state, rtol=LAST_STEP, atol=0):
                return BlockModel(ga, classes), summed
    return model, state
