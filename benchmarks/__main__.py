"""`python -m benchmarks [NAME ...]` prints every ratio beside its target, and installs the peers."""

import sys
from importlib import import_module

from benchmarks.harness import report

NAMES = (
    "main_job",
    "blocks",
    "command_line",
    "full_model",
    "rugged",
    "finite",
    "runtime",
    "barriers",
    "escape",
    "proofs",
    "scaling",
)

report(row for name in sys.argv[1:] or NAMES for row in import_module(f"benchmarks.{name}").rows())
