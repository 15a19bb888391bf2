"""Every public name has a docstring with an example, which lists each of its arguments."""

import doctest
import inspect
import re
from annotationlib import Format

import pytest

import gadyn as gd


def listed(docstring):
    """The names in a numpydoc docstring's Parameters and Attributes."""
    sections = re.findall(r"^(?:Parameters|Attributes)\n-+\n(.*?)(?=^\w[\w ]*\n-+$|\Z)", docstring, re.M | re.S)
    headings = (line.partition(":")[0] for section in sections for line in section.splitlines() if line[:1].strip())
    return {name for heading in headings for name in re.findall(r"\w+", heading)}


@pytest.mark.parametrize("name", gd.__all__)
def test_docstring(name):
    value = getattr(gd, name)
    docstring = inspect.cleandoc(value.__doc__ or "")
    assert doctest.DocTestParser().get_examples(docstring), "it has no example"
    if not (isinstance(value, type) and issubclass(value, BaseException)):
        called = value.__init__ if isinstance(value, type) and issubclass(value, gd.Model) else value
        arguments = set(inspect.signature(called, annotation_format=Format.STRING).parameters)
        assert arguments - listed(docstring) - {"self", "args", "kwargs"} == set()
