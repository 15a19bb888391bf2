"""Both barriers of the sloping plateau, against its diagram."""

from collections.abc import Iterator

import gadyn as gd
from benchmarks.harness import Row, duration, race, report


def rows() -> Iterator[Row]:
    model = gd.UnitationModel(gd.GA(gd.SlopingPlateau(50, a=5, b=5, k=10), mutation=0.01))
    points = gd.fixed_points(model, stable_only=True)
    ours, diagram = race(
        lambda: [gd.escape_barrier(point) for point in points], lambda: gd.bifurcation_diagram(model), rounds=2
    )
    detail = f"{duration(ours)} against {duration(diagram)}"
    yield Row("both barriers of the plateau, ℓ=50", "its default diagram", ours / diagram, 100, detail, True)


if __name__ == "__main__":
    report(rows())
