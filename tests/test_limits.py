"""Past each limit comes a clear refusal, with too little memory and time to have tried the work."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.oversized import REQUESTS

ROOT = Path(__file__).parents[1]


def numbers(text):
    return {int(digits.replace(",", "")) for digits in re.findall(r"\d[\d,]*", text)}


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_each_limit_is_refused_and_documented():
    command = [sys.executable, "-m", "tests.oversized"]
    outcomes = json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True, timeout=300).stdout)
    documented, faults = numbers((ROOT / "docs" / "limits.md").read_text("utf-8")), []
    for request, limit in REQUESTS:
        kind, message = outcomes[request]
        names_the_limit = limit is None or limit in numbers(message) & documented
        if kind != "LimitError" or not names_the_limit or len(message) > 400:
            faults.append(f"{request}: {kind}: {message}")
    assert not faults, "\n".join(faults)
