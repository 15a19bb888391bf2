"""Every public function and command on small and large inputs, the first call included, slowest first.

`python -m benchmarks.corners [--cold] [WORD ...]` times the lines of corners.txt that hold any of the words. With
`--cold` each first call compiles its kernels too, as it does once after installing.
"""

import inspect
import math
import re
import sys
from pathlib import Path

import gadyn as gd
from benchmarks.harness import duration
from benchmarks.isolation import cost_of
from gadyn.cli.commands import app


def calls() -> list[str]:
    lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def untimed() -> list[str]:
    """The public functions and commands that no line names."""
    functions = [name for name, value in vars(gd).items() if inspect.isfunction(value) and name != "plot"]
    commands = [f'command("{info.callback.__name__.replace("_", "-")}' for info in app.registered_commands]
    return [name for name in (*functions, *commands) if not re.search(rf"\b{re.escape(name)}\b", "\n".join(calls()))]


def main(arguments: list[str]) -> None:
    words = [argument for argument in arguments if argument != "--cold"] or [""]
    costs = {}
    for call in calls():
        if any(word in call for word in words):
            costs[call] = cost_of(call, cold="--cold" in arguments)
            print(f"{costs[call].first:6.2f} s  {call}", file=sys.stderr)
    print("| first call | again | memory | call | outcome |\n|---|---|---|---|---|")
    for call, cost in sorted(costs.items(), key=lambda item: -item[1].first):
        times = [duration(seconds) if math.isfinite(seconds) else "" for seconds in (cost.first, cost.again)]
        memory = "" if math.isnan(cost.memory) else f"{cost.memory / 1e6:.0f} MB"
        print("| " + " | ".join([*times, memory, f"`{call}`", cost.outcome[:100]]) + " |")
    if missing := untimed():
        sys.exit(f"corners.txt does not time {', '.join(missing)}")


if __name__ == "__main__":
    main(sys.argv[1:])
