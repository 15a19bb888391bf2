import json
import pickle
from fractions import Fraction

import numpy as np
import pytest

import gadyn as gd
from gacore.arithmetic import EXACT
from gacore.partitions import partition_of_array, space_from_dict

PARTITIONS = [kind(length) for kind in (gd.Strings, gd.UnitationClasses) for length in (1, 2, 5)]
PARTITIONS += map(
    gd.BlockClasses, ([[[0, 3], [1, 4], [2, 5]]], [[[0, 2]], [[1]], [[3, 4, 5]]], [[[0, 1], [3, 4]], [[2]]])
)


class Enumerated(gd.Partition):
    """The same classes, with no formula for anything."""

    def __init__(self, known):
        super().__init__(known.length, known.size)
        self.known = known

    def labels(self):
        return self.known.labels()

    def class_of(self, bits):
        return self.known.class_of(bits)

    def violation(self, ga):
        return None


@pytest.mark.parametrize("space", PARTITIONS, ids=repr)
def test_formulas_agree_with_enumeration(space):
    plain, counts = Enumerated(space), np.random.default_rng(0).integers(1, 99, space.size).tolist()
    p = EXACT.array([Fraction(count, sum(counts)) for count in counts])
    assert space.class_sizes() == plain.class_sizes()
    assert plain.class_of(space.representatives()).tolist() == list(range(space.size))
    assert (space.uniform(EXACT) == plain.uniform(EXACT)).all()
    assert (space.project(plain.lift(p, EXACT), EXACT) == p).all()
    assert (space.allele_frequencies(p, EXACT) == plain.allele_frequencies(p, EXACT)).all()
    pairs = ~np.eye(space.length, dtype=bool)
    assert (space.disequilibria(p, EXACT) == plain.disequilibria(p, EXACT))[pairs].all()
    schema = {0: 1, space.length - 1: 0}
    assert space.schema_frequency(p, schema, EXACT) == plain.schema_frequency(p, schema, EXACT)


@pytest.mark.parametrize("space", [*PARTITIONS, gd.Simplex(3), gd.Euclidean(2)], ids=repr)
def test_a_space_is_plain_data(space):
    assert space_from_dict(json.loads(json.dumps(space.to_dict()))) == space == pickle.loads(pickle.dumps(space))


def test_equal_sizes_do_not_make_equal_spaces():
    classes, strings = gd.UnitationModel(gd.GA(gd.OneMax(3))), gd.FullModel(gd.GA(gd.OneMax(2)))
    assert classes.space != strings.space
    with pytest.raises(gd.InputError, match="pass its own model"):
        gd.allele_frequencies(strings, gd.iterate(classes, classes.uniform(), 1))


def test_a_bare_array_is_read_by_its_size_and_the_length():
    assert partition_of_array([0.25] * 4, 3) == gd.UnitationClasses(3)
    assert partition_of_array([0.25] * 4, 2) == gd.Strings(2)
    with pytest.raises(gd.InputError, match=r"4 frequencies, not 5 \(classes\) or 2\^4"):
        partition_of_array([0.25] * 4, 4)


def test_equal_labels_do_not_make_equal_partitions():
    class OneLocus(Enumerated):
        def __init__(self, weights):
            super().__init__(gd.UnitationClasses(1))
            self.weights = np.array(weights)

    assert OneLocus([1, 0]) == OneLocus([1, 0]) != OneLocus([0, 1])


@pytest.mark.parametrize(
    ("landscape", "mutation", "sizes"),
    [
        (gd.Concatenated(gd.Trap(4), 3), 0.1, "3×4"),
        (gd.Concatenated(gd.Trap(4), 3) + gd.OneMax(12) / 7 + gd.Needle(12, 3), 0.1, "3×4"),
        (gd.Concatenated([gd.Trap(3), gd.Needle(2, 5), gd.Trap(3), gd.Trap(3, 9)]), 0.1, "2×3|2|3"),
        (gd.Concatenated(gd.Trap(3), 3), [0.1] * 6 + [0.2, 0.2, 0.1], "2×3|2|1"),
        (gd.Concatenated(gd.OneMax(3), 2), 0.1, "6"),
        (gd.Concatenated(gd.FitnessFunction(lambda bits: int(all(bits)), 3), 2), 0.1, "2×3"),
        (gd.RoyalRoad(4, 3), 0.1, "2×3|2×3"),
        (gd.RoyalRoad(2, 4, deceptive=[0], flipped=1), 0.1, "1|3|4"),
        (gd.SchemaSum({"1*1*0": 2, "*1*10": 2}), 0.1, "2×2|1"),
        (gd.SchemaSum({"11*": 1, "1*1": 1, "*11": 1}), 0.1, "3"),
        (gd.NK(4, 2), 0.1, "1|1|1|1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_blocks_are_read_from_the_ga(landscape, mutation, sizes):
    ga = gd.GA(landscape, mutation=mutation)
    space = gd.BlockClasses.of(ga)
    assert str(space) == sizes
    table = landscape.table(exact=True)
    assert (landscape.exact_terms().evaluate(space.representatives(), exactly=True)[space.classes()] == table).all()
    assert gd.BlockClasses(space.sets).respected_by(ga)


def test_given_blocks_are_checked():
    ga = gd.GA(gd.Concatenated(gd.Trap(8), 2))
    assert gd.BlockClasses.of(ga, [4, 4, 8]).respected_by(ga) and str(gd.BlockClasses.of(ga, [4, 4, 8])) == "2×4|8"
    assert str(gd.BlockClasses.of(ga, [8, 8], lump=False)) == "8|8"
    assert "loci 7 and 8" in gd.BlockClasses.of(ga, [6, 10]).violation(ga)
    assert "mutation rate" in gd.BlockClasses.of(ga).violation(gd.GA(ga.landscape, mutation=[0.1] * 15 + [0.2]))
    table = gd.GA(gd.FitnessTable(gd.Concatenated(gd.Trap(3), 2).table()))
    assert str(gd.BlockClasses.of(table, [3, 3])) == "2×3" and gd.BlockClasses.of(table, [3, 3]).respected_by(table)
    mistakes = {
        "sum to 15": [8, 7],
        "locus 0 twice": [[0], range(16)],
        "locus 15 is in no": [range(15)],
        "give a list": 4,
    }
    for message, blocks in mistakes.items():
        with pytest.raises(gd.InputError, match=message):
            gd.BlockClasses.of(ga, blocks)


def test_nested_partitions_convert_as_through_the_strings():
    nested = [[[[0, 1], [2, 3], [4, 5]]], [[[0, 1], [4, 5]], [[2]], [[3]]], [[[0, 1, 2]], [[3, 4, 5]]]]
    spaces = [gd.UnitationClasses(6), *map(gd.BlockClasses, nested)]
    assert [[a.refines(b) for b in spaces] for a in spaces[2:]] == [[1, 1, 1, 0], [1, 0, 0, 1]]
    for source in spaces:
        p = np.random.default_rng(0).dirichlet(np.ones(source.size))
        for target in spaces:
            assert target.convert(p, source) == pytest.approx(target.project(source.lift(p)), rel=1e-13)
