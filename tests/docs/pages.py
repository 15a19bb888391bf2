"""The manual's examples. `python -m tests.docs.pages` runs those that draw its figures, where the figures live."""

import contextlib
import io
import json
import re
import sys
import types
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *(ROOT / "docs").glob("*.ipynb")]
_BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)


def examples(page):
    """Each block of code, with the output that the page shows straight after it, if any."""
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".ipynb":
        return [("".join(cell["source"]), "") for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    return _BLOCK.findall(text)


def run(page):
    """Run a page's blocks in order, and yield what each printed beside what the page shows."""
    import matplotlib.pyplot as plt

    module = sys.modules["example"] = types.ModuleType("example")
    for index, (code, shown) in enumerate(examples(page), start=1):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(code, f"{page.name}, example {index}", "exec"), vars(module))
        plt.close("all")
        yield printed.getvalue(), shown


if __name__ == "__main__":
    import matplotlib

    matplotlib.rcParams["savefig.dpi"] = 120
    with contextlib.chdir(ROOT / "docs" / "figures"):
        for name in ("tutorial.md", "your-own.md", "algorithms.md"):
            for printed, _ in run(ROOT / "docs" / name):
                print(printed, end="")
        Path("diagram.nc").unlink()
