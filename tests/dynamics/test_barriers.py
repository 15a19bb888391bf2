"""Escape barriers, against reference values, closed forms and exact Markov chains."""

import pytest

import gadyn as gd

PEAKS = gd.GA(gd.UnitationTable([2, 1, 1.8]), mutation=0.03)
NEEDLE = gd.GA(gd.Needle(10, 6), mutation=0.1)


def attractors(model):
    return gd.fixed_points(gd.model_for(model) if isinstance(model, gd.GA) else model, stable_only=True)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (PEAKS, [0.04990475441, 0.2308625443]),
        (gd.FullModel(PEAKS), [0.04990475441, 0.2308625443]),
        (gd.BlockModel(PEAKS, [1, 1], lump=False), [0.04990475441, 0.2308625443]),
        (NEEDLE, [0.006410495429, 0.04926960701]),
    ],
    ids=["classes", "strings", "blocks", "needle"],
)
def test_reference_barriers_lie_within_the_stated_error(model, expected):
    for point, value in zip(attractors(model), expected, strict=True):
        barrier = gd.escape_barrier(point, most_classes=4)
        assert abs(barrier.value - value) < barrier.error < 1e-6 * value
