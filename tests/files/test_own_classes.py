"""Files outlive a renaming, and hold results, engines and partitions that are the user's own."""

import json
import pickle
import subprocess
import sys
from dataclasses import dataclass, make_dataclass
from typing import Any

import numpy as np
import pytest

import gadyn as gd
from tests.files.same import assert_same


def result_class(name, fields, stored=None, module=__name__, **renamed):
    cls = make_dataclass(name, fields, bases=(gd.Result,), frozen=True, eq=False, repr=False, module=module)
    return cls if stored is None else gd.stored_as(stored, **renamed)(cls)


def test_renaming_a_class_or_a_field_changes_no_file(tmp_path):
    before = result_class("Sojourn", ["time"], "Sojourn")(np.arange(3))
    before.save(tmp_path / "before.nc")
    renamed = result_class("DwellTime", ["generations"], "Sojourn", generations="time")
    after = renamed(np.arange(3))
    assert after.to_dataset().identical(before.to_dataset()) and after.to_json() == before.to_json()
    assert_same(gd.load(tmp_path / "before.nc"), after)


def test_a_new_field_takes_its_default_and_an_unknown_one_is_named(tmp_path):
    result_class("Growing", ["old"], "Growing")(1).save(tmp_path / "early.nc")
    result_class("Growing", ["old", ("new", Any, 7)], "Growing")(1, 2).save(tmp_path / "late.nc")
    assert gd.load(tmp_path / "early.nc").new == 7
    result_class("Growing", ["old"], "Growing")
    with pytest.raises(gd.InputError, match="no field 'new'"):
        gd.load(tmp_path / "late.nc")


def test_a_users_class_may_share_a_name_with_ours_unless_it_declares_it(tmp_path):
    mine = result_class("Trajectory", ["path"])
    mine(3).save(tmp_path / "mine.nc")
    gd.iterate(gd.FullModel(gd.GA(gd.Needle(1, 2))), "0", 1).save(tmp_path / "ours.nc")
    assert (type(gd.load(tmp_path / "mine.nc")), type(gd.load(tmp_path / "ours.nc"))) == (mine, gd.Trajectory)
    with pytest.raises(TypeError, match="already stored as 'FullModel'"):
        result_class("Other", [], "FullModel")


@dataclass
class Note:
    text: str


def test_a_plain_dataclass_loads_once_it_is_declared(tmp_path):
    holder = result_class("Holder", ["note"])
    holder(Note("a")).save(tmp_path / "a.nc")
    with pytest.raises(gd.InputError, match="stored_as"):
        gd.load(tmp_path / "a.nc")
    gd.stored_as("Note")(Note)
    assert gd.load(tmp_path / "a.nc").note == Note("a")


class FirstTwoLoci(gd.Partition):
    """As many classes as there are unitation classes on three loci."""

    def labels(self):
        return ["ab", "aB", "Ab", "AB"]

    def class_of(self, bits):
        return 2 * bits[..., 0] + bits[..., 1]

    def violation(self, ga):
        return None


class SelectionOnly(gd.Engine):
    @classmethod
    def partition_for(cls, ga):
        return FirstTwoLoci(ga.length, 4)

    def advance(self, state):
        return state * self.fitness / (state @ self.fitness)

    def linearise(self, state):
        raise NotImplementedError


class WithSetting(SelectionOnly):
    pressure = 1

    def __init__(self, ga, pressure):
        super().__init__(ga)
        self.pressure = pressure


GA = gd.GA(gd.FitnessTable([1, 1, 2, 2, 3, 3, 4, 4]))
WITHOUT_THE_ENGINE = """
import sys, gadyn as gd
result = gd.load(sys.argv[1])
result.save(sys.argv[1])
print(result, result.to_json(), result.to_dataset().state.values.tolist(), sep="\\n")
"""


def test_an_engine_on_its_own_partition_keeps_its_labels(tmp_path):
    result = gd.iterate(SelectionOnly(GA), [0.25] * 4, 2)
    assert result.to_dataset().populations.sel(state="AB")[1] == 0.4 and "p[aB]" in result.to_frame()
    result.save(tmp_path / "a.nc")
    done = subprocess.run([sys.executable, "-c", WITHOUT_THE_ENGINE, tmp_path / "a.nc"], capture_output=True, text=True)
    assert done.stdout == f"{result}\n{result.to_json()}\n['ab', 'aB', 'Ab', 'AB']\n", done.stderr
    assert_same(gd.load(tmp_path / "a.nc"), result)  # even after that process has written it again


def test_an_engine_is_not_rebuilt_without_its_own_settings(tmp_path):
    gd.iterate(WithSetting(GA, 2), [0.25] * 4, 2).save(tmp_path / "a.nc")
    loaded = pickle.loads(pickle.dumps(gd.load(tmp_path / "a.nc")))
    assert "p[AB]" in loaded.to_frame() and loaded.model.ga == GA
    with pytest.raises(gd.InputError, match="by name only"):
        loaded.model.step([0.25] * 4)


def test_a_rule_that_is_not_defined_keeps_its_settings(tmp_path):
    rule = make_dataclass("Passing", [("power", float)], bases=(gd.Proportional,), frozen=True)
    holder = result_class("RuleHolder", ["ga"])
    data = holder(gd.GA(gd.OneMax(2), rule(2.0))).to_dataset()
    data.attrs["layout"] = data.attrs["layout"].replace("passing", "gone")
    again = holder.from_dataset(holder.from_dataset(data).to_dataset())
    assert json.loads(again.to_json())["ga"]["selection"] == {"kind": "gone", "power": 2}


SHADOWING = """
import sys, dataclasses, gadyn as gd
@dataclasses.dataclass(frozen=True)
class Boltzmann(gd.Selection):
    beta: float
    def factors(self, fitness, frequencies):
        return 2 ** (self.beta * fitness)
for name, rule in (("ours", gd.Boltzmann(1.0)), ("own", Boltzmann(1.0))):
    gd.iterate(gd.FullModel(gd.GA(gd.OneMax(1), rule)), "0", 0).save(name)
    assert gd.load(name).model.ga.selection == rule, name
"""


def test_a_rule_with_the_name_of_a_built_in_one_is_not_taken_for_it(tmp_path):
    script = f"import os, gadyn; os.chdir({str(tmp_path)!r})" + SHADOWING
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert not done.returncode, done.stderr
    with pytest.raises(gd.InputError, match="by name only"):
        gd.load(tmp_path / "own").model.step([0.5, 0.5])
