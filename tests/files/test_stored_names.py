"""The names in users' files. A release may add to `stored-names.json`, and never changes what is there.

If a renaming fails these tests, keep the old name in files: `@stored_as("OldClass", new_field="old_field")`.
"""

import json
from pathlib import Path

import pytest

import gadyn as gd
from gacore.description import Description
from gacore.partitions import space_from_dict
from gacore.stored import declared_class
from gadyn.results.records import descendants, find_class, record_class, record_fields

PINNED = json.loads((Path(__file__).parent / "stored-names.json").read_text())


@pytest.mark.parametrize("name", PINNED["records"])
def test_records(name):
    ours = (cls for cls in descendants(gd.Result) if cls.__module__.startswith("gadyn.") and cls.__name__ == name)
    cls = declared_class(name) or next(ours, None) or record_class(name)
    assert set(PINNED["records"][name].split()) <= record_fields(cls).keys()


@pytest.mark.parametrize("family", PINNED["descriptions"])
def test_descriptions(family):
    kinds = find_class(family, None, Description).kinds()
    for kind, names in PINNED["descriptions"][family].items():
        assert set(names.split()) <= record_fields(kinds[kind]).keys(), kind


def test_engines_and_spaces():
    assert all(issubclass(declared_class(name), gd.Engine) for name in PINNED["engines"])
    for data in PINNED["spaces"]:
        assert data.items() <= space_from_dict(data).to_dict().items()
