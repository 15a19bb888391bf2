import pickle
from dataclasses import dataclass

import pytest
import sympy

import gadyn as gd
from gadyn.dynamics.engines import ENGINES


@dataclass(frozen=True)
class Shuffle(gd.Crossover):
    rate: float = 1


@pytest.mark.parametrize(
    ("ga", "engine"),
    [
        (gd.GA(gd.Needle(500, 3)), gd.UnitationModel),
        (gd.GA(gd.FitnessTable([1, 2, 2, 5])), gd.UnitationModel),
        (gd.GA(gd.FitnessTable([1, 2, 3, 5])), gd.FullModel),
        (gd.GA(gd.FlatRoyalRoad(4, 4)), gd.BlockModel),
        (gd.GA(gd.Needle(3, 3), mutation=(0.1, 0.1, 0.2)), gd.BlockModel),
        (gd.GA(gd.Needle(2, 3), mutation=(0.1, 0.2)), gd.FullModel),
        (gd.GA(gd.Needle(4, 3), crossover=gd.OnePointCrossover()), gd.FullModel),
    ],
)
def test_the_smallest_exact_model_is_chosen(ga, engine):
    assert gd.model_for(ga) == engine(ga)
    assert gd.model_for(ga, gd.Digits(20)).arithmetic == gd.Digits(20)


WAYS = {
    "use UnitationModel": lambda engine, ga, numbers: gd.UnitationModel(ga, numbers),
    "use BlockModel": lambda engine, ga, numbers: gd.BlockModel(ga, arithmetic=numbers),
    "use FullModel": lambda engine, ga, numbers: gd.FullModel(ga, numbers),
    "use arithmetic=Digits(30)": lambda engine, ga, numbers: engine(ga, arithmetic=gd.Digits(30)),
    'use arithmetic="float64"': lambda engine, ga, numbers: engine(ga),
    "use simulate": lambda engine, ga, numbers: gd.simulate(ga, 2, 1, 1, seed=0),
}


@pytest.mark.parametrize("engine", ENGINES.values())
@pytest.mark.parametrize(
    ("ga", "numbers"),
    [
        (gd.GA(gd.Needle(4, 3), crossover=gd.OnePointCrossover()), "float64"),
        (gd.GA(gd.Needle(40, 3), crossover=gd.OnePointCrossover()), "float64"),
        (gd.GA(gd.Needle(40, 3)), "float64"),
        (gd.GA(gd.Needle(1200, 3)), "float64"),
        (gd.GA(gd.Needle(1200, 3), crossover=gd.OnePointCrossover()), "float64"),
        (gd.GA(gd.Needle(4000, 3)), "float64"),
        (gd.GA(gd.Needle(13, 3)), "exact"),
        (gd.GA(gd.Needle(13, 3), mutation=sympy.Symbol("mu")), "exact"),
        (gd.GA(gd.Needle(4, 3), crossover=Shuffle()), "float64"),
    ],
)
def test_a_refusal_advises_just_what_works(engine, ga, numbers):
    def works(way):
        try:
            way(engine, ga, numbers)
        except gd.InputError:
            return False
        return True

    refusal = engine.refusal(ga, numbers)
    if refusal is None:
        assert engine(ga, arithmetic=numbers).space.respected_by(ga)
        return
    for advice, way in WAYS.items():
        if advice == "use simulate" and isinstance(ga.crossover, Shuffle):
            assert advice not in str(refusal)
        else:
            assert (advice in str(refusal)) == works(way), advice
    assert pickle.loads(pickle.dumps(refusal)).remedies == refusal.remedies


def test_no_engine_gives_every_reason():
    with pytest.raises(gd.LimitError, match=r"OnePointCrossover tells loci apart.*, and the full model.*use simulate"):
        gd.model_for(gd.GA(gd.Needle(40, 3), crossover=gd.OnePointCrossover()))
    with pytest.raises(gd.InputError, match="takes a GA"):
        gd.model_for(gd.Needle(4, 3))


def test_blocks_that_save_little_are_passed_over():
    ga = gd.GA(gd.Concatenated([gd.NK(14, 2), gd.Trap(2)]))
    assert gd.BlockModel.refusal(ga) is None and isinstance(gd.model_for(ga), gd.FullModel)
