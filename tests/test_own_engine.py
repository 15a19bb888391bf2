"""An engine that the source knows nothing of: 4 × 4 classes on 6 loci, by the ones in each half."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import gadyn as gd


class Halves(gd.Partition):
    axis_label = "ones in each half"

    def labels(self):
        return [f"{left}+{right}" for left in range(4) for right in range(4)]

    def class_of(self, bits):
        return bits @ [4, 4, 4, 1, 1, 1]

    def violation(self, ga):
        if (ga.landscape.terms().evaluate(self.representatives())[self.classes()] != ga.landscape.table()).any():
            return "fitness differs within a class"
        return gd.UnitationClasses(6).violation(replace(ga, landscape=gd.OneMax(6)))


class HalvesModel(gd.Engine):
    @classmethod
    def partition_for(cls, ga):
        return Halves(length=6, size=16)

    def _prepare(self, previous):
        self.full, self.down = gd.FullModel(self.ga), np.eye(16)[self.space.classes()].T
        self.up = self.down.T / self.space.class_sizes()

    def advance(self, state):
        return self.down @ self.full.advance(self.up @ state)

    def linearise(self, state):
        matrix = self.down @ self.full.linearise(self.up @ state).dense() @ self.up
        return gd.Linearisation(self.advance(state), matrix.__matmul__, lambda: matrix)


GA = gd.GA(gd.Concatenated([gd.Needle(3, 2), gd.UnitationTable([1, 2, 3, 4])]), mutation=0.05)


def test_statistics_are_those_of_the_strings():
    model, full = HalvesModel(GA), gd.FullModel(GA)
    classes, strings = (gd.iterate(m, m.uniform(), 5) for m in (model, full))
    assert gd.allele_frequencies(model, model.vertex("010111")) == pytest.approx([1 / 3] * 3 + [1] * 3)
    assert classes.mean_fitness == pytest.approx(strings.mean_fitness)
    for statistic in (gd.allele_frequencies, gd.linkage_disequilibrium):
        assert statistic(model, classes) == pytest.approx(statistic(full, strings))
    assert "differs within a class" in HalvesModel.refusal(gd.GA(gd.NK(6, 2, seed=1))).cause


def test_results_are_labelled_even_where_the_engine_is_unknown(tmp_path):
    points = gd.fixed_points(HalvesModel(GA))
    ax = points.plot(Figure().subplots())
    assert (ax.get_xlabel(), ax.get_xticklabels()[7].get_text()) == ("ones in each half", "1+3")
    points.save(file := tmp_path / "points.nc")
    assert gd.load(file).model == points.model and "p[1+3]" in points.to_frame()
    script = "import sys, gadyn; p = gadyn.load(sys.argv[1]); print(p, p.plot().get_xlabel())"
    elsewhere = subprocess.run([sys.executable, "-Xutf8", "-c", script, file], capture_output=True, encoding="utf-8")
    assert elsewhere.stdout == f"{points} ones in each half\n", elsewhere.stderr


def test_the_diagram_is_that_of_the_unitation_model():
    ga = gd.GA(gd.UnitationTable([3, 1, 1, 1, 1, 1, 2]), mutation=0.05)
    own, known = (gd.bifurcation_diagram(m(ga), "mutation.rate", (0.01, 0.2)) for m in (HalvesModel, gd.UnitationModel))
    (window,) = known.bistable_intervals
    assert own.bistable_intervals == [pytest.approx(window, rel=1e-8)]
    assert own.plot(Figure().subplots()).get_ylabel() == "mean fitness"
