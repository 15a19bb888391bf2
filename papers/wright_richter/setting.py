"""The GA that the paper studies."""

import gadyn as gd

POPULATION = 10_000
CASES = ((50, 10), (100, 28))
"""The two plateaus, as (length, k)."""
SCALED_RATES = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1, 5 / 4)
"""The mutation rates, times the length."""


def plateau_ga(length: int = 50, k: int = 10, mutation: float = 0.01, crossover: float = 1) -> gd.GA:
    return gd.GA(
        gd.SlopingPlateau(length, a=5, b=5, k=k),
        crossover=gd.UniformCrossover(crossover) if crossover else None,
        mutation=mutation,
    )


def diagram_of(ga: gd.GA, lowest: float = 1e-5) -> gd.Diagram:
    """The fixed points along the mutation rate. A diagram that is incomplete may have its windows wrong."""
    diagram = gd.bifurcation_diagram(gd.UnitationModel(ga), "mutation.rate", (lowest, 0.3))
    if not diagram.complete:
        raise gd.SolverError(diagram.headline())
    return diagram


def window_text(intervals: list[tuple[float, float]]) -> str:
    return "; ".join(f"{low:.6g} < μ < {high:.6g}" for low, high in intervals) or "no window"
