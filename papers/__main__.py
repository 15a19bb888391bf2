"""Run the papers' experiments and write their reports."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

from papers import royal_road, wright_richter

PAPERS = (wright_richter.PAPER, royal_road.PAPER)
ROOT = Path(__file__).parent.parent


def main(arguments: Sequence[str] | None = None) -> None:
    known = [name for paper in PAPERS for name in (paper.name, *paper.experiments)]
    parser = argparse.ArgumentParser("python -m papers", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default all of: {', '.join(known)}")
    parser.add_argument("--quick", action="store_true", help="fewer runs and sizes")
    parser.add_argument(
        "--output", type=Path, help="by default docs/papers for a whole paper in full, and otherwise build/papers"
    )
    options = parser.parse_args(arguments)
    asked = {name.replace("_", "-") for name in options.names} or set(known)
    if unknown := asked.difference(known):
        parser.error(f"there is no {', '.join(sorted(unknown))}; the names are {', '.join(known)}")

    for paper in PAPERS:
        names, pages = [name for name in paper.experiments if asked & {name, paper.name}], []
        for number, name in enumerate(names, start=1):
            print(f"{paper.name} {number}/{len(names)}: {name}", flush=True)
            start = time.process_time()
            pages.append(paper.run(name, options.quick))
            differing = sum(row.outcome == "differs" for row in pages[-1].rows)
            print(f"  {len(pages[-1].rows)} rows, {differing} differing, {time.process_time() - start:.1f} s of CPU")
        if pages:
            whole = len(names) == len(paper.experiments) and not options.quick
            print("wrote", paper.write(pages, options.output or ROOT / ("docs" if whole else "build") / "papers"))


if __name__ == "__main__":
    main()
