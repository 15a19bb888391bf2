import re
import types

import pytest

import gadyn as gd
from tests.docs.pages import PAGES, ROOT, examples, run

RESIDUAL = re.compile(r"\S+e-1\d\b")


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run_and_print_what_the_page_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for printed, shown in run(page):
        if shown:
            assert RESIDUAL.sub("", printed).split() == RESIDUAL.sub("", shown).split()


def test_the_api_page_lists_every_public_name():
    listed = set(re.findall(r"`(\w+)", (ROOT / "docs" / "api.md").read_text(encoding="utf-8")))
    public = {name for name, value in vars(gd).items() if name[0] != "_" and not isinstance(value, types.ModuleType)}
    assert public - listed == set()
