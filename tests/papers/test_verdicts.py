"""The quick mode against the verdicts of the full run, which `make papers` keeps in docs/papers."""

import csv
import re

import pytest

import gadyn as gd
from papers.__main__ import PAPERS, ROOT, main
from papers.judging.rules import has_power
from papers.royal_road import discovery
from papers.wright_richter import distributions

FOLDER = ROOT / "docs" / "papers"
WRIGHT_RICHTER, ROYAL_ROAD = PAPERS


def recorded(paper):
    with (FOLDER / f"{paper.name}.csv").open(encoding="utf-8", newline="") as file:
        return {(row["experiment"], row["where"], row["statement"]): row for row in csv.DictReader(file)}


def judged(paper, name):
    """{statement: (the quick outcome, the full one)}, where the quick mode has the power to judge."""
    page, full = paper.run(name, quick=True), recorded(paper)
    pairs = [(row, full[name, row.where, row.statement]) for row in page.rows]
    return {
        row.statement: (row.outcome, kept["outcome"])
        for row, kept in pairs
        if has_power(float(kept["clearance"]), page.effort)
    }


def changed(outcomes):
    return {statement: pair for statement, pair in outcomes.items() if pair[0] != pair[1]}


@pytest.mark.parametrize(
    ("paper", "name"), [pytest.param(paper, name, id=name) for paper in PAPERS for name in paper.experiments]
)
def test_no_verdict_has_changed(paper, name):
    outcomes = judged(paper, name)
    assert outcomes
    assert not changed(outcomes)


def test_a_wrong_model_changes_an_exact_verdict(monkeypatch):
    monkeypatch.setattr(distributions, "BOERLIJST", distributions.BOERLIJST.with_parameter("mutation.rate", 0.03))
    assert changed(judged(WRIGHT_RICHTER, "distributions"))


def test_a_wrong_ga_changes_a_sampled_verdict(monkeypatch):
    def stronger(landscape=None, crossover=True):
        crossing = gd.OnePointCrossover(0.7) if crossover else None
        return gd.GA(landscape or gd.RoyalRoad(), gd.Tournament(4), crossing, mutation=0.02)

    monkeypatch.setattr(discovery, "road_ga", stronger)
    assert changed(judged(ROYAL_ROAD, "discovery"))


@pytest.mark.parametrize(
    ("paper", "words"),
    [
        (WRIGHT_RICHTER, "r_χ as printed sums to 1"),
        (WRIGHT_RICHTER, "four cases of r_χ"),
        (WRIGHT_RICHTER, "image of q"),
        (WRIGHT_RICHTER, "converges to the uniform population"),
        (WRIGHT_RICHTER, "k = 15 is bistable"),
        (WRIGHT_RICHTER, "14 is the last"),
        (WRIGHT_RICHTER, "k = 28, as printed"),
        (WRIGHT_RICHTER, "μ/2 = 0.005"),
        (ROYAL_ROAD, "order 16, as printed"),
        (ROYAL_ROAD, "Mean generations to the optimum, without crossover"),
    ],
)
def test_differences_that_were_found_apart_from_gadyn_are_reported(paper, words):
    assert [row["outcome"] for (*_, statement), row in recorded(paper).items() if words in statement] == ["differs"]


def test_the_reports_show_every_figure_and_no_other():
    text = "".join((FOLDER / f"{paper.name}.md").read_text(encoding="utf-8") for paper in PAPERS)
    assert sorted(re.findall(r"\]\(figures/(.+)\)", text)) == sorted(p.name for p in (FOLDER / "figures").iterdir())
    assert "Quick mode" not in text


def test_one_experiment_runs_alone(tmp_path):
    main(["--quick", "landscapes", "--output", str(tmp_path)])
    report = (tmp_path / f"{ROYAL_ROAD.name}.md").read_text(encoding="utf-8")
    assert "Quick mode" in report
    assert "| 128 | 80 | exact | **differs** |" in report
    assert (tmp_path / "figures" / "royal-road.png").read_bytes().startswith(b"\x89PNG")
    assert not (tmp_path / f"{WRIGHT_RICHTER.name}.md").exists()


def test_an_unknown_name_is_refused(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["table-9"])
    assert "there is no table-9" in capsys.readouterr().err
