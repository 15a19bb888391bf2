"""Certifying the plateau's three fixed points, against the numerical diagram of the same model."""

from collections.abc import Iterator

import gadyn as gd
from benchmarks.harness import Row, duration, race, report


def rows() -> Iterator[Row]:
    model = gd.UnitationModel(gd.GA(gd.SlopingPlateau(50, a=5, b=5, k=10), mutation="1/100"))
    points = gd.fixed_points(model)

    def prove() -> None:
        assert [gd.certify(point).stable for point in points] == [True, False, True]

    proofs, diagram = race(prove, lambda: gd.bifurcation_diagram(model, "mutation.rate", (0.001, 0.06)), rounds=3)
    yield Row(
        "three proofs with stability, plateau ℓ=50",
        "its numerical diagram",
        proofs / diagram,
        50,
        f"{duration(proofs)} against {duration(diagram)}",
        at_most=True,
    )


if __name__ == "__main__":
    report(rows())
