import pytest


@pytest.fixture
def own_branches_only(monkeypatch):
    """Leaves out the search for asymmetric attractors."""
    for module in ("family_branches", "finding"):
        monkeypatch.setattr(f"gadyn.dynamics.{module}.may_break_symmetry", lambda model: False)
