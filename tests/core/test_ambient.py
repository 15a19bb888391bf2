"""No result depends on the global settings of flint, mpmath, decimal or NumPy."""

import decimal
import pickle
from contextlib import contextmanager

import flint
import mpmath
import numpy as np
import pytest
import sympy

import gadyn as gd

NEEDLE = gd.GA(gd.Needle(10, 6), mutation=0.1)
RARE = gd.GA(gd.SlopingPlateau(150, 5, 5, 30), mutation=1e-4)


@contextmanager
def coarse_and_strict():
    with (
        flint.ctx.workprec(20),
        mpmath.workdps(3),
        decimal.localcontext(prec=2, traps=[decimal.Inexact]),
        np.errstate(all="raise"),
    ):
        decimal.DefaultContext.traps[decimal.Inexact] = True
        try:
            yield
        finally:
            decimal.DefaultContext.traps[decimal.Inexact] = False


def on_rare(call):
    model = gd.UnitationModel(RARE)
    return call(model, model.step(model.vertex(0)))


THIRDS = [decimal.Decimal("0.333"), decimal.Decimal("0.333"), decimal.Decimal("0.334"), 0]
CALLS = {
    "certify": lambda: [gd.certify(point).to_json() for point in gd.fixed_points(gd.UnitationModel(NEEDLE))],
    "algebra": lambda: gd.exact_fixed_points(
        gd.FullModel(gd.GA(gd.UnitationTable([1, 2, 1]), mutation=0.01))
    ).to_json(),
    "digits": lambda: gd.fixed_points(gd.UnitationModel(NEEDLE, gd.Digits(30))).to_json(),
    "constants": lambda: gd.UnitationModel(gd.GA(gd.Needle(2, sympy.pi)), gd.Digits(30)).step([0.2, 0.3, 0.5]),
    "decimals": lambda: gd.FullModel(gd.GA(gd.Needle(2, 3), mutation=gd.MaskMutation(THIRDS))).step([1, 0, 0, 0]),
    "jacobian": lambda: on_rare(lambda model, p: model.jacobian(p)),
    "mean fitness": lambda: on_rare(lambda model, p: model.mean_fitness(p)),
    "iterate": lambda: on_rare(lambda model, p: gd.iterate(model, p, 5).to_json()),
    "search": lambda: gd.fixed_points(gd.UnitationModel(RARE)).to_json(),
    "diagram": lambda: gd.bifurcation_diagram(gd.UnitationModel(gd.GA(gd.Needle(50, 6))), "mutation.rate").to_json(),
    "chain": lambda: gd.MarkovChain(gd.FullModel(gd.GA(gd.Needle(1, 2), mutation=1e-9)), 60).stationary_distribution(),
}


@pytest.mark.parametrize("name", CALLS)
def test_results_are_those_of_the_default_settings(name):
    with coarse_and_strict():
        found = CALLS[name]()
        assert (flint.ctx.prec, mpmath.mp.dps, np.geterr()["under"]) == (20, 3, "raise")
    assert np.array_equal(found, CALLS[name]())


def test_public_functions_still_pickle():
    assert pickle.loads(pickle.dumps(gd.simulate)) is gd.simulate
