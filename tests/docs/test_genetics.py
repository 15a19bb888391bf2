"""The geneticist's five commands run, and what the page says of them is true of the saved results."""

import re
import shlex
from contextlib import chdir

import numpy as np
import pytest

import gadyn as gd
from gadyn.cli import main
from tests.docs.pages import ROOT

PAGE = (ROOT / "docs" / "genetics.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    table, *analyses = (shlex.split(line) for line in re.findall(r"^gadyn (.*)", PAGE, re.MULTILINE))
    with chdir(tmp_path_factory.mktemp("genetics")):
        assert main(table) == 0
        for index, command in enumerate(analyses):
            assert main([*command, "--output", f"{index}.nc"]) == 0
        return [gd.load(f"{index}.nc") for index in range(len(analyses))]


def test_the_stable_states(results):
    free, linked, trajectory, _ = results
    assert [sorted(point.population.argmax() for point in points) for points in (free, linked)] == [[0, 15], [15]]
    assert trajectory.populations[-1].argmax() == 15


def test_the_fold_is_where_the_wild_type_starts_to_hold(results):
    diagram, stated = results[-1], float(re.search(r"at a rate of\s(0\.\d+)\. Above", PAGE)[1])
    assert np.allclose(diagram.bistable_intervals, [(stated, 1)], atol=5e-4)
    for rate, commonest in ((stated - 0.002, 15), (stated + 0.002, 0)):
        model = diagram.model.with_parameter("crossover.rate", rate)
        assert gd.iterate(model, "0000", 20_000).populations[-1].argmax() == commonest
