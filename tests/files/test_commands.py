import json
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import gadyn as gd
from gadyn.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
NEEDLE_FOLDS = [0.083702308101, 0.113085531608]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command line, in which a word ending in .toml is an example, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def command(line, status=0):
        found = main([str(EXAMPLES / word) if word.endswith(".toml") else word for word in line.split()])
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return command


def test_the_main_job(run, tmp_path):
    printed = run("bifurcate plateau.toml --plot diagram.png --output diagram.nc")
    assert "0.005092957203 < mutation.rate < 0.02628478075" in printed.out and not printed.err
    assert (tmp_path / "diagram.png").read_bytes().startswith(b"\x89PNG")
    assert repr(gd.load("diagram.nc")) == printed.out.rstrip("\n")


@pytest.mark.parametrize("options", ["", "--from 1/20", "--to 0.2", "--from 0.2 --to 1/20"])
def test_ranges(options, run):
    data = json.loads(run(f"bifurcate needle.toml --json {options}").out)
    assert list(data) == [item.name for item in fields(gd.Diagram)]
    assert data["bistable_intervals"] == [pytest.approx(NEEDLE_FOLDS, rel=1e-8)]
    assert (data["span"][0] == 0.05, data["span"][1] == 0.2) == ("--from" in options, "--to" in options)


def test_settings_reach_the_analysis(run):
    data = json.loads(run("bifurcate needle.toml --json --set selection.kind=tournament").out)
    assert data["bistable_intervals"] == [pytest.approx([0.013184229434, 0.044790678340], rel=1e-8)]


def test_a_table_does_for_a_ga(run):
    Path("growth.csv").write_text("genotype,ln w\n0,0\n1,-1\n")
    data = json.loads(run("fixed-points growth.csv --json --set landscape.scale=log --set mutation.rate=1/2").out)
    assert [point["mean_fitness"] for point in data["points"]] == pytest.approx([(1 + np.exp(-1)) / 2])


def test_asymmetric_attractors_are_counted(run):
    data = json.loads(run("fixed-points two-loci.toml --stable-only --json").out)
    assert [(p["mean_fitness"], p["multiplicity"]) for p in data["asymmetric"]] == [(pytest.approx(1.96), 2)]
    assert "< mutation.rate < 0.1076252185" in run("bifurcate two-loci.toml").out.splitlines()[1]
    assert "at least two stable" in run("certify two-loci.toml").out
    values = ",".join("2" if ones == 10 else "1" for ones in range(21))
    assert (
        "184,756" in run(f"fixed-points two-loci.toml --set landscape.values=[{values}] --set mutation.rate=0.001").out
    )


def test_commands_choose_the_block_model(run):
    road = "--set landscape.kind=flat-royal-road --set landscape.blocks=4 --set landscape.block_size=8"
    assert json.loads(run(f"iterate plateau.toml {road} --generations 3 --json").out)["model"]["engine"] == "BlockModel"


@pytest.mark.parametrize(
    ("options", "engine", "first"),
    [
        ("", "UnitationModel", [0.25, 0.5, 0.25]),
        ("--start 11", "UnitationModel", [0, 0, 1]),
        ("--start 1", "UnitationModel", [0, 1, 0]),
        ("--start 01", "FullModel", [0, 1, 0, 0]),
        ("--start 1 --model full", "FullModel", [0, 0.5, 0.5, 0]),
        ("--start 1/2,0,0.5,0", "FullModel", [0.5, 0, 0.5, 0]),
    ],
)
def test_iterate_takes_the_engine_that_holds_the_start(options, engine, first, run):
    data = json.loads(run(f"iterate two-loci.toml -g 1e1 --json {options}").out)
    assert (data["model"]["engine"], data["populations"][0], len(data["mean_fitness"])) == (engine, first, 11)


def test_digits(run):
    (point,) = json.loads(run("fixed-points two-loci.toml --set landscape.values=[1,1] --digits 30 --json").out)[
        "points"
    ]
    assert [float(entry) for entry in point["population"]] == [0.5, 0.5] and isinstance(point["population"][0], str)


def test_region(run):
    line = "region needle.toml --from 0.01 --to 0.2 --against landscape.length --against-from 9 --against-to 10 --json"
    assert json.loads(run(line).out)["windows"]["10"] == [pytest.approx(NEEDLE_FOLDS, rel=1e-8)]


def test_certify(run):
    assert "at least two stable fixed points: proved" in run("certify needle.toml").out
    assert "at least two stable fixed points: proved" in run("certify two-loci.toml").out


def test_finite_runs_are_the_library_s(run):
    ga = gd.read_ga(EXAMPLES / "needle.toml")
    run("simulate needle.toml -N 30 -g 20 -r 3 --seed 5 --stop-at optimum --children 2 -o runs.nc")
    expected = gd.simulate(ga, 30, 20, 3, seed=5, stop_at="optimum", children=2)
    np.testing.assert_array_equal(gd.load("runs.nc").mean_fitness, expected.mean_fitness)
    data = json.loads(run("cross-validate needle.toml -N 1e5 -g 10 -r 20 --seed 1 --start 0 --json").out)
    assert data["agrees"] is True


def test_examples(run, tmp_path):
    names = json.loads(run("example --json").out)
    assert "plateau" in names and all(name in run("example").out for name in names)
    for name in names:
        run(f"example {name} -o {name}")
    assert (tmp_path / "plateau").read_text() == (EXAMPLES / "plateau.toml").read_text()
    assert all(gd.read_ga(name).length for name in names if not name.endswith(".csv"))
    run("example plateau --set landscape.k=5 -o changed")
    assert gd.read_ga("changed").landscape.k == 5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bifurcat", "No such command"),
        ("bifurcate", "Missing argument"),
        ("bifurcate absent", "cannot read absent"),
        ("bifurcate fitness.csv", "cannot read fitness.csv"),
        ("bifurcate needle.toml --form 1", "No such option"),
        ("bifurcate needle.toml --model big", "big"),
        ("bifurcate needle.toml --from x --to 0.1", "'x'"),
        ("bifurcate needle.toml --from 0.7", "give both ends"),
        ("bifurcate needle.toml --over mutation.rat", "did you mean"),
        ("bifurcate needle.toml --set mutation.rate=2", "[0, 1]"),
        ("bifurcate table.toml --model unitation", "cannot represent"),
        ("fixed-points royal-road.toml", "gadyn simulate"),
        ("fixed-points plateau.toml --set landscape.length=2000", "--digits 30"),
        ("iterate needle.toml -g -1", "--generations"),
        ("iterate needle.toml --start 0101", "10 bits"),
        (f"iterate plateau.toml --start {'01' * 25}", "tells loci apart"),
        ("simulate needle.toml -N 0", "population_size"),
        ("simulate needle.toml --stop-at never", "--stop-at"),
        ("example nothing", "unknown example"),
    ],
)
def test_bad_input_exits_2_with_one_line(line, message, run):
    printed = run(line, status=2)
    assert message in printed.err and printed.err.count("\n") == 1 and not printed.out


@pytest.mark.parametrize("option", ["-o no/a.nc", "-o .", "-o a.xlsx", "--plot no/a.png", "--plot a.doc"])
def test_outputs_are_checked_before_the_work(option, run, monkeypatch):
    monkeypatch.setattr(gd, "fixed_points", lambda *args, **options: pytest.fail("the work began"))
    assert "cannot" in run(f"fixed-points needle.toml {option}", status=2).err


def test_a_solver_failure_exits_1_with_one_line(run, monkeypatch):
    def failing(model, **options):
        raise gd.SolverError("no point\nwas found")

    monkeypatch.setattr(gd, "fixed_points", failing)
    assert run("fixed-points needle.toml", status=1) == ("", "gadyn: error: no point was found\n")


def test_ctrl_c_exits_130(run, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(gd, "fixed_points", interrupted)
    assert not run("fixed-points needle.toml", status=130).err


def test_a_command_loads_no_library_that_it_does_not_need():
    script = (
        "import sys; from gadyn.cli import main;"
        f"main(['bifurcate', {str(EXAMPLES / 'needle.toml')!r}, '--json']);"
        "sys.exit(' '.join({'pandas', 'xarray', 'rich', 'matplotlib', 'sympy', 'networkx'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_python_m():
    done = subprocess.run([sys.executable, "-m", "gadyn", "--version"], capture_output=True, text=True, check=True)
    assert done.stdout == f"gadyn {gd.__version__}\n"


def test_a_rugged_table_gives_its_attractors_unless_all_are_asked_for(run):
    values = [1 + 3 * (index in (0, 15, 51, 60)) + index / 1000 for index in range(64)]
    Path("table.csv").write_text("\n".join(["genotype,fitness", *(f"{i:06b},{v}" for i, v in enumerate(values))]))
    line = "fixed-points table.csv --set mutation.rate=0.01"
    printed = run(line)
    assert "attractors; saddles were not sought" in printed.out and "--all" in printed.err
    assert "unstable" not in printed.out and run(f"{line} --stable-only") == (printed.out, "")
    everything = run(f"{line} --all")
    assert "unstable" in everything.out and not everything.err
    assert "give one" in run(f"{line} --all --stable-only", status=2).err
    assert json.loads(run("bifurcate table.csv --from 0.01 --to 0.02 --json").out)["stable_only"]


def test_cycles(run):
    line = "needle.toml --set mutation.rate=0.99 --set landscape.length=2 --set selection.kind=tournament --json"
    (cycle,) = json.loads(run(f"fixed-points {line} --period 2 --stable-only").out)["points"][:1]
    assert cycle["period"] == 2 and len(cycle["cycle"]) == 2
    assert json.loads(run(f"bifurcate {line} --period 2 --from 0.9 --to 0.99").out)["period"] == 2
    assert "--period" in run(f"fixed-points {line} --period 0", status=2).err


def test_escape(run, tmp_path):
    start = "escape needle.toml --set mutation.rate=0.1 --start 0000000000"
    assert json.loads(run(f"{start} --json --precision 1e-4").out)["value"] == pytest.approx(0.04926960701, rel=1e-3)
    printed = run(f"{start} --until 1..10 --share 1 -N 20,30 --seed 1 --precision 1/2 -o times.nc --plot times.png")
    curve = gd.load("times.nc")
    assert "the barrier is 0.0492" in printed.out and (tmp_path / "times.png").exists()
    options = {"start": "0" * 10, "until": gd.Share(0, below=0.01), "precision": 0.5, "seed": 21}
    assert curve[0].mean == gd.escape_time(curve.ga, 20, **options).mean
    assert "add -N" in run(f"{start} --share 0.5", 2).err
    assert "--stop-at" in run(f"{start} -N 20 --until 5.5", 2).err
