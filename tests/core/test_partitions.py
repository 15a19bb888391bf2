import json
import pickle
from fractions import Fraction

import numpy as np
import pytest

import gadyn as gd
from gacore.arithmetic import EXACT
from gacore.partitions import partition_of_array, space_from_dict

PARTITIONS = [kind(length) for kind in (gd.Strings, gd.UnitationClasses) for length in (1, 2, 5)]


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
