"""Left open: selection by rank (section 5).

The paper expects selection by rank to remove bistability from the sloping plateau, but not from one with flat
surroundings. Both have ℓ = 50, and the flat one has fitness 11 on the plateau and 5 off it. Each diagram covers μ from
1e-5 (sloping) or 1e-18 (flat) to 0.3. "No window" is the outcome of a numerical search, and not a proof.
"""

from dataclasses import replace

import gadyn as gd
from papers.judging import Page, every, holds, legend, not_checkable
from papers.wright_richter.setting import diagram_of, plateau_ga, window_text

RULES = {
    "tournaments of 2": gd.Tournament(2),
    "tournaments of 4": gd.Tournament(4),
    "linear ranking, pressure 1.1": gd.LinearRanking(1.1),
    "linear ranking, pressure 1.5": gd.LinearRanking(1.5),
    "truncation to the best half": gd.Truncation(0.5),
    "truncation to the best 90%": gd.Truncation(0.9),
}


def run(page: Page) -> None:
    sloping, flat = {}, {}
    for k in (10,) if page.quick else (1, 5, 10, 14):
        for name, rule in RULES.items():
            sloping[name, k] = diagram_of(replace(plateau_ga(k=k), selection=rule))
            flat[name, k] = diagram_of(gd.GA(gd.UnitationTable((11,) * k + (5,) * (51 - k)), rule), lowest=1e-18)

    for diagrams, bistable, claim, question in (
        (
            sloping,
            False,
            "Selection by rank removes bistability from the sloping plateau",
            "Does selection by rank remove bistability from the sloping plateau?",
        ),
        (
            flat,
            True,
            "Tournaments and truncation are bistable on a flat plateau",
            "Do tournaments, ranking and truncation keep it on a flat one?",
        ),
    ):
        found = {f"{name}, k = {k}": diagram.bistable_intervals for (name, k), diagram in diagrams.items()}
        judgement = every({case: holds(bool(w) == bistable, window_text(w), "expected") for case, w in found.items()})
        page.claim("§5", claim, judgement)
        page.answer(question, judgement)

    everywhere = gd.UnitationModel(plateau_ga()).uniform()
    ratios = [
        d.bistable_intervals[0][0] / everywhere[:k].sum() for (name, k), d in flat.items() if name == "tournaments of 2"
    ]
    ours = f"with tournaments of 2, the lower fold is {min(ratios):.3g} to {max(ratios):.3g} times that share"
    statement = "On a flat plateau, its share of all strings may set the strength of selection"
    page.claim("§5", statement, not_checkable("no measure of strength", ours))
    rows = [(k, name, *(window_text(d[name, k].bistable_intervals) for d in (sloping, flat))) for name, k in sloping]
    page.table("The windows:", ("k", "selection", "sloping", "flat"), rows)

    caption = "Tournaments of 2 at k = 10, on the sloping plateau (left) and the flat one (right)."
    for ax, diagrams in zip(page.panels("ranking", caption), (sloping, flat), strict=True):
        model = diagrams["tournaments of 2", 10].model
        diagram = gd.bifurcation_diagram(model, "mutation.rate", (1e-5, 0.3))
        legend(diagram.plot(ax, y=lambda p: p[:10].sum(), ylabel="share on the plateau"), loc=(0.25, 0.35))
