"""Escape times: their speed, and the studies that check them. `python -m benchmarks.escape STUDY` runs one study."""

import sys
import time
from collections.abc import Callable, Iterator

import gadyn as gd
from benchmarks.finite import PLATEAU
from benchmarks.harness import Row, duration, report

TWO_LOCI = gd.GA(gd.UnitationTable([2, 1, 1.8]), mutation=0.03)
NEEDLE = gd.GA(gd.Needle(10, 6), mutation=0.1)
JUMP = gd.GA(gd.Jump(4, 2), mutation=0.005)
TO_OTHER_PEAK = {"start": "11", "until": gd.Share(0, 0.7)}
OFF_THE_NEEDLE = {"start": "0" * 10, "until": gd.Share(0, below=1e-9)}
ONTO_THE_PLATEAU = {"until": gd.Share(range(10), 0.5)}


def timed[Answer](work: Callable[[], Answer]) -> tuple[float, Answer]:
    start = time.process_time()
    answer = work()
    return time.process_time() - start, answer


def timed_escape(ga: gd.GA, size: int, **options: object) -> tuple[float, gd.EscapeTime]:
    gd.escape_time(ga, size, seed=0, method="splitting", budget=270_000, **options)  # loads the kernels
    seconds, found = timed(lambda: gd.escape_time(ga, size, seed=1, workers=1, **options))
    assert found.precise, found
    return seconds, found


def cost_of_generations(ga: gd.GA, size: int, generations: float, sample: int, **options: object) -> float:
    """The seconds that so many generations of a trapped run take, in proportion to those of a shorter one."""
    gd.waiting_time(ga, size, 1, 1, **options)
    seconds, runs = timed(lambda: gd.waiting_time(ga, size, sample // 10, 10, seed=1, workers=1, **options))
    return seconds * generations / (10 * runs.lower_bound)


def two_loci_rows() -> Iterator[Row]:
    (small, found), (large, _) = (timed_escape(TWO_LOCI, size, **TO_OTHER_PEAK) for size in (160, 600))
    # Exponential times are within 10% at 95% after (1.96 / 0.1)² runs.
    direct = cost_of_generations(TWO_LOCI, 160, 384 * found.mean, 10**6, **TO_OTHER_PEAK)
    detail = f"{duration(small)} against {duration(direct)}"
    yield Row("escape time, two loci, N = 160, to 10%", "plain runs to 10%", direct / small, 30, detail)
    detail = f"{duration(large)} against {duration(small)}"
    yield Row("escape time, two loci, N = 600, to 10%", "N = 160", large / small, 30, detail, at_most=True)


def plateau_rows() -> Iterator[Row]:
    plain = cost_of_generations(PLATEAU, 1000, 10**7, 10**5, **ONTO_THE_PLATEAU)
    ours, found = timed_escape(PLATEAU, 1000, precision=0.25, **ONTO_THE_PLATEAU)
    detail = f"{duration(ours)} against {duration(plain)}; {found.headline()}"
    work = "escape time, plateau, N = 1,000, to 25%"
    yield Row(work, "10 million generations", ours / plain, 1, detail, at_most=True)


def rows() -> Iterator[Row]:
    yield from two_loci_rows()
    yield from plateau_rows()


def coverage(seeds: int = 200) -> Iterator[Row]:
    """How often the 95% interval holds the exact chain's answer."""
    one_locus = gd.GA(gd.UnitationTable([1, 1.3]), crossover=None, mutation=0.05)
    for name, method, ga, size, goal, precision in (
        ("two loci, N = 12", "runs", TWO_LOCI, 12, {"start": "11", "until": gd.Share(0, 0.5)}, 0.2),
        ("one locus, N = 100", "splitting", one_locus, 100, {"start": "1", "until": gd.Share(0, 0.55)}, 0.4),
        ("two loci, N = 14", "splitting", gd.GA(TWO_LOCI.landscape, mutation=0.003), 14, TO_OTHER_PEAK, 0.4),
    ):
        exact = gd.escape_time(ga, size, method="exact", **goal).mean
        times = [gd.escape_time(ga, size, method=method, precision=precision, seed=k, **goal) for k in range(seeds)]
        covered = sum(found.interval[0] <= exact <= found.interval[1] < float("inf") for found in times)
        detail = f"exact {exact:.4g}, mean of the estimates {sum(found.mean for found in times) / seeds:.4g}"
        yield Row(f"coverage by {method}, {name}", f"{seeds} seeds", 100 * covered / seeds, 90, detail, unit="%")


def slopes() -> Iterator[Row]:
    """How far the slope of log time is from the barrier. The way off Jump's optimum breaks its symmetry."""
    for name, ga, goal in (
        ("two loci", TWO_LOCI, TO_OTHER_PEAK),
        ("needle", NEEDLE, OFF_THE_NEEDLE),
        ("Jump(4, 2)", JUMP, {"start": "1111", "until": gd.Share(4, below=1e-9)}),
    ):
        model = gd.model_for(ga)
        barrier = gd.escape_barrier(gd.find_fixed_point(model, gd.iterate(model, goal["start"], 1000).final))
        sizes = [round(exponent / barrier.value) for exponent in (8, 16)]
        curve = gd.escape_curve(ga, sizes, barrier=barrier, precision=0.3, seed=1, **goal)
        detail = f"{curve.slope:.4g} ± {curve.slope_error:.2g} against {barrier.value:.4g}"
        detail += ", by an asymmetric way" * barrier.breaks_symmetry
        gap = 100 * abs(curve.slope / barrier.value - 1)
        yield Row(f"slope, {name}, N = {sizes[0]} to {sizes[1]}", "the barrier", gap, 10, detail, True, "%")


def plateau(sizes: tuple[int, ...] = (50, 100, 200, 500, 1000, 2000)) -> gd.EscapeCurve:
    """The time that the paper's GA takes to fill half of its population from the plateau."""
    return gd.escape_curve(PLATEAU, sizes, barrier=0.035739, precision=0.25, seed=1, **ONTO_THE_PLATEAU)


if __name__ == "__main__":
    if sys.argv[1:] == ["plateau"]:
        print(plateau())
    else:
        report({"speed": rows, "coverage": coverage, "slopes": slopes}[sys.argv[1] if sys.argv[1:] else "speed"]())
