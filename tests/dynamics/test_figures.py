import matplotlib.pyplot as plt
import numpy as np
import pytest

import gadyn as gd
from tests.dynamics.cases import RATE, classes, table

NEEDLE = classes(gd.Needle(10, 6), mutation=0.1)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def lines(ax, label):
    ax.figure.canvas.draw()
    return [line for line in ax.lines if line.get_label() == label]


def test_a_diagram_draws_stability_folds_and_the_window():
    diagram = gd.bifurcation_diagram(NEEDLE, RATE, (0.01, 0.2))
    ax = diagram.plot()
    assert [line.get_linestyle() for line in lines(ax, "stable")] == ["-", "-"]
    (saddles,) = lines(ax, "unstable")
    assert saddles.get_linestyle() == "--"
    assert sorted(saddles.get_xdata()[[0, -1]]) == pytest.approx(diagram.folds)
    assert [line.get_xdata()[0] for line in lines(ax, "fold")] == diagram.folds
    (window,) = ax.patches
    assert [window.get_x(), window.get_x() + window.get_width()] == pytest.approx(diagram.folds)


def test_the_smooth_line_between_nodes_stays_on_the_branch():
    ax = gd.bifurcation_diagram(NEEDLE, RATE, (0.01, 0.2)).plot(y=lambda p: p[0])
    rates, shares = max(lines(ax, "stable"), key=lambda line: line.get_ydata().max()).get_data()
    for rate, share in zip(rates[rates < 0.11][::9], shares[rates < 0.11][::9], strict=True):
        end = gd.iterate(NEEDLE.with_parameter(RATE, rate), NEEDLE.vertex(0), 500).final
        assert share == pytest.approx(end[0], abs=2e-3)


def test_a_branch_that_is_stable_only_if_symmetric_has_its_own_style():
    ax = gd.bifurcation_diagram(table(1, 2, 1), RATE, (0.01, 0.3)).plot()
    assert [line.get_linestyle() for line in lines(ax, "stable only if symmetric")] == [":"]
    assert len(lines(ax, "symmetry breaking")) == 1


@pytest.mark.parametrize(
    "result",
    [
        lambda: gd.iterate(NEEDLE, NEEDLE.uniform(), 20),
        lambda: gd.fixed_points(NEEDLE),
        lambda: gd.fixed_points(gd.FullModel(gd.GA(gd.UnitationTable([1, 2, 1]), mutation=0.01))),
        lambda: gd.full_spectrum(gd.find_fixed_point(NEEDLE, NEEDLE.vertex(0))),
        lambda: gd.hysteresis(NEEDLE, RATE, (0.05, 0.15), steps=8),
        lambda: gd.bistability_region(NEEDLE, (RATE, (0.01, 0.2)), ("landscape.length", (8, 10))),
        lambda: gd.connection_graph(NEEDLE),
    ],
)
def test_figures_go_on_given_axes_with_labels_and_data(result):
    _, ax = plt.subplots()
    assert result().plot(ax) is ax
    ax.figure.canvas.draw()
    assert ax.get_xlabel() and ax.get_ylabel()
    assert np.isfinite(ax.dataLim.bounds).all()
