"""The quick part of the campaign: its first seeds, on short strings."""

import pytest

from benchmarks.campaign import verdict


@pytest.mark.parametrize("seed", range(30))
def test_searches_diagrams_and_iteration_agree(seed):
    assert verdict(seed, longest=24) == ("agrees", "")
