"""The commands. Each reads a GA, calls one analysis and delivers its result."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any, cast

from typer import Argument, Exit, Option, Typer

import gadyn as gd
from gacore.engine import Engine
from gacore.errors import InputError, SolverError
from gacore.validation import COUNT, NATURAL, REAL
from gadyn.cli import examples
from gadyn.cli.engines import build_model, whole_answer
from gadyn.cli.escape import attractor_from, barrier_to_draw, read_goal
from gadyn.cli.options import (
    Children,
    DigitsOption,
    Everything,
    File,
    From,
    Generations,
    Json,
    ModelOption,
    OutputFile,
    Over,
    Period,
    Plot,
    PopulationSize,
    RunCount,
    SamplingOption,
    Seed,
    Settings,
    StableOnly,
    Start,
    To,
    Workers,
    text_option,
)
from gadyn.cli.output import Destination, working
from gadyn.cli.saddles import skips_saddles
from gadyn.cli.starts import GivenStart
from gadyn.files.descriptions import read_setting
from gadyn.results.atomic import replacing

# The longest strings at which each analysis moves to the full model unasked. Broken symmetry multiplies the fixed
# points: a ridge at half ones has 27 of them at length 4, and 303 at length 6.
_FULL_POINTS, _FULL_DIAGRAM, _FULL_REGION = 6, 5, 3

app = Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 120},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"gadyn {gd.__version__}")
        raise Exit


@app.callback()
def overview(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Print the version and exit.")] = False,
) -> None:
    """A genetic algorithm as a dynamical system.

    \b
    To begin:
      gadyn example plateau > plateau.toml
      gadyn bifurcate plateau.toml --plot diagram.png
    """


@app.command()
def bifurcate(
    file: File,
    over: Over = "mutation.rate",
    low: From = None,
    high: To = None,
    stable_only: StableOnly = False,
    everything: Everything = False,
    period: Period = "1",
    model: ModelOption = None,
    digits: DigitsOption = None,
    settings: Settings = None,
    output: OutputFile = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Find where the GA is bistable along a parameter."""
    destination = Destination(output, as_json, plot)
    engine = build_model(_read(file, settings), model, digits)
    span, turn = _span(engine, over, low, high), COUNT.check("--period", period)
    stable_only = skips_saddles(engine, stable_only, everything, turn)
    analyse = partial(gd.bifurcation_diagram, parameter=over, span=span, stable_only=stable_only, period=turn)
    destination.deliver(whole_answer(analyse, engine, model, _FULL_DIAGRAM))


@app.command()
def fixed_points(
    file: File,
    stable_only: StableOnly = False,
    everything: Everything = False,
    period: Period = "1",
    model: ModelOption = None,
    digits: DigitsOption = None,
    settings: Settings = None,
    output: OutputFile = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Find the fixed points, and judge their stability."""
    destination = Destination(output, as_json, plot)
    engine, turn = build_model(_read(file, settings), model, digits), COUNT.check("--period", period)
    analyse = partial(gd.fixed_points, stable_only=skips_saddles(engine, stable_only, everything, turn), period=turn)
    destination.deliver(whole_answer(analyse, engine, model, _FULL_POINTS))


@app.command()
def iterate(
    file: File,
    generations: Generations = "100",
    start: Start = None,
    model: ModelOption = None,
    digits: DigitsOption = None,
    settings: Settings = None,
    output: OutputFile = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Run the infinite-population model."""
    destination, ga = Destination(output, as_json, plot), _read(file, settings)
    first = GivenStart.read(start, ga.length)
    engine = build_model(ga, model, digits, first.strings())
    with working("iterating"):
        trajectory = gd.iterate(engine, first.population(engine), _whole("--generations", generations))
    destination.deliver(trajectory, every_row=False)


@app.command()
def region(
    file: File,
    over: Over = "mutation.rate",
    low: From = None,
    high: To = None,
    against: Annotated[str, text_option("--against", kind="PATH", help="The second parameter.")] = "crossover.rate",
    bottom: Annotated[str | None, text_option("--against-from", kind="NUMBER", help="Its lowest value.")] = None,
    top: Annotated[str | None, text_option("--against-to", kind="NUMBER", help="Its highest value.")] = None,
    model: ModelOption = None,
    settings: Settings = None,
    output: OutputFile = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Map bistability over two parameters."""
    destination = Destination(output, as_json, plot)
    engine = build_model(_read(file, settings), model)
    axes = (over, _span(engine, over, low, high)), (against, _span(engine, against, bottom, top))

    def analyse(chosen: Engine) -> gd.Region:
        with working("mapping"):
            return gd.bistability_region(chosen, *axes)

    destination.deliver(whole_answer(analyse, engine, model, _FULL_REGION))


@app.command()
def certify(
    file: File,
    model: ModelOption = None,
    digits: DigitsOption = None,
    settings: Settings = None,
    output: OutputFile = None,
    as_json: Json = False,
) -> None:
    """Prove the fixed points and their stability."""
    destination = Destination(output, as_json)
    engine = build_model(_read(file, settings), model, digits)
    points = whole_answer(gd.fixed_points, engine, model, _FULL_POINTS)
    with working("proving"):
        proofs = gd.certify_all(points)
    destination.deliver(proofs)
    if proofs.failures:
        raise SolverError(f"{len(proofs.failures)} of the {len(points)} fixed points could not be certified")


@app.command()
def simulate(
    file: File,
    population_size: PopulationSize = "1000",
    generations: Generations = "100",
    runs: RunCount = "10",
    seed: Seed = None,
    start: Start = None,
    stop_at: Annotated[
        str | None, text_option("--stop-at", kind="FITNESS", help="End a run at this fitness, or at `optimum`.")
    ] = None,
    children: Children = "1",
    sampling: SamplingOption = "roulette",
    workers: Workers = None,
    settings: Settings = None,
    output: OutputFile = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Run the GA with a finite population."""
    destination, ga = Destination(output, as_json, plot), _read(file, settings)
    result = gd.simulate(
        ga,
        **_ensemble(population_size, generations, runs, seed, workers),
        start=GivenStart.read(start, ga.length).for_runs(),
        stop_at=stop_at if stop_at in (None, "optimum") else REAL.check("--stop-at, unless it is optimum,", stop_at),
        children=_whole("--children", children),
        sampling=cast(Any, sampling),  # `simulate` checks it
    )
    destination.deliver(result, every_row=False)


@app.command()
def cross_validate(
    file: File,
    population_size: PopulationSize = "10000",
    generations: Generations = "50",
    runs: RunCount = "100",
    seed: Seed = None,
    start: Start = None,
    model: ModelOption = None,
    workers: Workers = None,
    settings: Settings = None,
    output: OutputFile = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Say whether finite runs follow the model."""
    destination, ga = Destination(output, as_json, plot), _read(file, settings)
    result = gd.cross_validate(
        ga,
        **_ensemble(population_size, generations, runs, seed, workers),
        start=GivenStart.read(start, ga.length).for_runs(),
        model=cast(Any, model),  # `cross_validate` checks it
    )
    destination.deliver(result, every_row=False)


@app.command()
def escape(
    file: File,
    sizes: Annotated[
        str | None,
        text_option(
            "--population-size", "-N", kind="N,N,...", help="Find the mean time at each. By default, the barrier."
        ),
    ] = None,
    start: Start = None,
    until: Annotated[
        str | None, text_option("--until", kind="TARGET", help="optimum, a schema, a number of ones, or a range: 0..9.")
    ] = None,
    stop_at: Annotated[str | None, text_option("--stop-at", kind="FITNESS", help="A fitness as the target.")] = None,
    share: Annotated[str | None, text_option("--share", kind="SHARE", help="Wait until the target has this.")] = None,
    below: Annotated[str | None, text_option("--below", kind="SHARE", help="Wait until it has less than this.")] = None,
    precision: Annotated[
        str | None, text_option("--precision", kind="SHARE", help="By default, 0.1 for a time.")
    ] = None,
    budget: Annotated[str | None, text_option("--budget", kind="N", help="The most generations for each size.")] = None,
    seed: Seed = None,
    children: Children = "1",
    sampling: SamplingOption = "roulette",
    workers: Workers = None,
    model: ModelOption = None,
    settings: Settings = None,
    output: OutputFile = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Find how long a finite GA stays trapped."""
    destination, ga = Destination(output, as_json, plot), _read(file, settings)
    first, options = (
        GivenStart.read(start, ga.length),
        dict[str, Any]({} if precision is None else {"precision": precision}),
    )
    brood = _whole("--children", children)
    is_multinomial = (brood, sampling) == (1, "roulette")
    if sizes is None:
        if not is_multinomial or any(value is not None for value in (until, stop_at, share, below, budget, seed)):
            raise InputError("these options are for a time, which needs a population's size; add -N 100, for example")
        destination.deliver(gd.escape_barrier(attractor_from(ga, first, model), **options))
        return
    counts, goal = COUNT.check_all("-N", sizes.split(",")), read_goal(until, stop_at, share, below, ga.length)
    options |= {"children": brood, "sampling": sampling, "start": first.for_runs(), "until": goal}
    options |= {
        name: _whole(f"--{name}", text) for name, text in (("budget", budget), ("seed", seed), ("workers", workers))
    }
    barrier = barrier_to_draw(ga, first, model) if is_multinomial and len(counts) > 1 else None
    destination.deliver(gd.escape_curve(ga, counts, barrier=barrier, **options))


@app.command()
def runtime(
    file: File,
    over: Annotated[
        str | None, text_option("--over", kind="PATH", help="A parameter to vary, and to find the best value of.")
    ] = None,
    low: Annotated[str | None, text_option("--from", kind="NUMBER", help="Its lowest value: 0.1/ℓ for a rate.")] = None,
    high: To = None,
    start: Start = None,
    stop_at: Annotated[str, text_option("--stop-at", kind="FITNESS", help="The fitness to reach.")] = "optimum",
    exact: Annotated[bool, Option("--exact", help="Work in fractions, instead of float64.")] = False,
    digits: DigitsOption = None,
    settings: Settings = None,
    output: OutputFile = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """The exact expected runtime of a (1+λ) or (1,λ) algorithm."""
    destination, ga = Destination(output, as_json, plot), _read(file, settings)
    is_curve = any(option is not None for option in (over, low, high, plot))
    if is_curve + exact + (digits is not None) > 1:
        raise InputError("--exact, --digits and a curve over a parameter, which is in float64, exclude each other")
    first, span = GivenStart.read(start, ga.length), cast(Any, (low, high))
    if first.frequencies is not None and first.space != gd.UnitationClasses(ga.length):
        raise InputError("--start must be a string, a number of ones, or the chance of each number of ones")
    options: dict[str, Any] = {"start": first.string or first.frequencies, "stop_at": stop_at}
    with working("solving the chain"):
        if is_curve:
            result: gd.Result = gd.runtime_curve(ga, over or "mutation.rate", span, **options)
        elif digits is None:
            result = gd.expected_runtime(ga, "exact" if exact else "float64", **options)
        else:
            result = gd.expected_runtime(ga, gd.Digits(_whole("--digits", digits)), **options)
    destination.deliver(result)


@app.command()
def example(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="The example to print.")] = None,
    settings: Settings = None,
    output: Annotated[Path | None, text_option("--output", "-o", kind="FILE", help="Write it to a file.")] = None,
    as_json: Json = False,
) -> None:
    """List the examples, or print one."""
    file = None if name is None else examples.example_file(name)
    if settings and (file is None or file.suffix != ".toml"):
        raise InputError("--set changes a GA; name one, as in `gadyn example plateau --set landscape.k=5`")
    if file is None:
        listed = examples.summaries()
        text = json.dumps(listed) if as_json else "\n".join(f"{key:12}  {line}" for key, line in listed.items())
    elif as_json:
        text = json.dumps((_read(file, settings) if file.suffix == ".toml" else gd.read_fitness_table(file)).to_dict())
    else:
        text = examples.toml_text(_read(file, settings)) if settings else file.read_text("utf-8")
    if output is None:
        print(text.rstrip())
    else:
        with replacing(output) as scratch:
            scratch.write_text(text.rstrip() + "\n", "utf-8")


def _read(file: Path, settings: list[str] | None) -> gd.GA:
    return gd.read_ga(file, dict(map(read_setting, settings or ())))


def _span(model: Engine, path: str, low: str | None, high: str | None) -> tuple[Any, Any] | None:
    """The range that was asked for. The library fills in an end that was not."""
    if low is None and high is None:
        return None
    if low is not None and high is not None:
        return low, high
    usual, bounds = model.usual_range(path), model.parameter(path).bounds
    start, end = (
        own if given is None else bounds.check(path, given) for own, given in zip(usual, (low, high), strict=True)
    )
    if start >= end:
        raise InputError(f"{low or high} leaves nothing of the usual {usual[0]:g} to {usual[1]:g}; give both ends")
    return start, end


def _whole(option: str, text: str | None) -> Any:
    return None if text is None else NATURAL.check(option, text)


def _ensemble(
    population_size: str, generations: str, runs: str, seed: str | None, workers: str | None
) -> dict[str, Any]:
    given = {
        "population_size": population_size,
        "generations": generations,
        "runs": runs,
        "seed": seed,
        "workers": workers,
    }
    return {name: _whole(f"--{name.replace('_', '-')}", text) for name, text in given.items()}
