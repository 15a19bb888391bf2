"""The options that commands share. Numbers stay text, so that the one validator reads 1/100 and 1e4 too."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gadyn.dynamics.engines import ENGINES


def _engine_name(text: str | None) -> str | None:
    return None if text is None or text.lower() == "auto" else text.lower()


def text_option(*names: str, kind: str, help: str) -> Any:
    return Option(*names, metavar=kind, help=help)


File = Annotated[Path, Argument(metavar="FILE", help="The GA as TOML, or a fitness table. See `gadyn example`.")]
Settings = Annotated[
    list[str] | None,
    text_option("--set", kind="PATH=VALUE", help="Change the file's value, as in mutation.rate=1/100. Repeatable."),
]
OutputFile = Annotated[
    Path | None,
    text_option("--output", "-o", kind="FILE", help="Also save the result, as .nc (netCDF), .csv or .json."),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON, whose keys are its field names.")]
Plot = Annotated[Path | None, text_option("--plot", kind="FILE", help="Draw the result, as .png, .pdf or .svg.")]
ModelOption = Annotated[
    str | None,
    Option(
        "--model",
        metavar="|".join(["auto", *ENGINES]),
        callback=_engine_name,
        help="By default, the smallest that gives the whole answer.",
    ),
]
DigitsOption = Annotated[
    str | None, text_option("--digits", kind="N", help="Work to this many significant digits, instead of float64.")
]

Over = Annotated[str, text_option("--over", kind="PATH", help="The parameter to vary.")]
From = Annotated[
    str | None, text_option("--from", kind="NUMBER", help="Its lowest value. For mutation, by default far below 1/ℓ.")
]
To = Annotated[str | None, text_option("--to", kind="NUMBER", help="Its highest value. For mutation, by default 1/2.")]

StableOnly = Annotated[bool, Option("--stable-only", help="Seek attractors alone. On a rugged table, the default.")]
Everything = Annotated[bool, Option("--all", help="Seek the unstable points too, even on a rugged table.")]
Period = Annotated[str, text_option("--period", kind="K", help="Seek cycles of this least period.")]

Start = Annotated[
    str | None,
    text_option(
        "--start",
        kind="START",
        help="A string such as 0110, a number of ones, or frequencies with commas between. By default random.",
    ),
]
Generations = Annotated[str, text_option("--generations", "-g", kind="N", help="How many generations to run.")]
PopulationSize = Annotated[str, text_option("--population-size", "-N", kind="N", help="The strings in a generation.")]
RunCount = Annotated[str, text_option("--runs", "-r", kind="N", help="How many independent runs to make.")]
Children = Annotated[str, text_option("--children", kind="1|2", help="The children of each mating.")]
SamplingOption = Annotated[str, text_option("--sampling", kind="roulette|universal", help="How parents are drawn.")]
Seed = Annotated[str | None, text_option("--seed", kind="N", help="By default a fresh one, which the result shows.")]
Workers = Annotated[str | None, text_option("--workers", kind="N", help="How many threads. By default, one a core.")]
