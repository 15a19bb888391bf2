"""A store never answers for other inputs, and knows the same inputs in another process."""

import importlib
import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor

import pandas
import pytest

import gadyn as gd
from gadyn.finite.fingerprints import fingerprint

GA = gd.GA(gd.OneMax(4))
GRID = {"mutation.rate": [0.5]}
IMPORTS = """
import collections, contextlib, dataclasses, enum, functools, logging, os, random, re, sys, types, typing
import mpmath, numba, numpy as np, pandas, scipy.sparse, scipy.stats, sympy
import gadyn as gd
"""
# Each defines f, which depends on the number put in place of VALUE.
CELLS = {
    "constant": "f = lambda ga: VALUE",
    "default": "def f(ga, *, x=VALUE): return x",
    "dict": "S = {'a': [VALUE]}\ndef f(ga): return S['a'][0]",
    "order of a dict": "S = {VALUE: 0, 3 - VALUE: 0}\ndef f(ga): return next(iter(S))",
    "set": "S = {'a', 'bb', ('c', VALUE)}\ndef f(ga): return len(S) in {'x', 'y', 'z'}",
    "closure": "f = (lambda s: lambda ga: [s[0] for _ in 'a'])([VALUE])",
    "attribute of a function": "def f(ga): return f.x\nf.x = VALUE",
    "dataclass": "@dataclasses.dataclass\nclass C:\n x: float\n y: list = dataclasses.field(default_factory=list)\n"
    "c = C(VALUE)\ndef f(ga): return c.x",
    "class attribute": "class A:\n x = VALUE\nclass B(A):\n __slots__ = ('y',)\ndef f(ga): return B().x",
    "property": "K = VALUE\nclass C:\n @property\n def x(self): return K\n"
    " def run(self, ga): return self.x\nf = C().run",
    "callable": "class C:\n def __call__(self, ga): return self.s.x\nf = C()\nf.s = types.SimpleNamespace(x=VALUE)",
    "enum": "class E(enum.Enum):\n A = VALUE\ndef f(ga): return E.A.value",
    "named tuple": "class N(typing.NamedTuple):\n x: float = VALUE\nn = N()\ndef f(ga): return n.x",
    "recursion": "K = VALUE\ndef g(n): return h(n - 1) if n else K\ndef h(n): return g(n)\nf = lambda ga: g(2)",
    "cycle": "S = [VALUE]\nS.append(S)\ndef f(ga): return S[1][0]",
    "cached": "K = VALUE\n@functools.cache\ndef g(): return K\nf = lambda ga: g()",
    "decorated": "K = VALUE\n@contextlib.contextmanager\ndef g(): yield K\ndef f(ga):\n with g() as k: return k",
    "compiled": "K = VALUE\n@numba.njit\ndef g(): return K\nf = lambda ga: g()",
    "lambdified": "g = sympy.lambdify(sympy.Symbol('x'), sympy.exp(sympy.Symbol('x')) * VALUE)\nf = lambda ga: g(1)",
    "partial": "f = functools.partial(lambda ga, x: x, x=np.longdouble(VALUE))",
    "long array": "A = np.zeros(9999)\nA[5000] = VALUE\ndef f(ga): return A.sum()",
    "masked array": "A = np.ma.array([1, 2], mask=[VALUE == 1, 0])\ndef f(ga): return A.sum()",
    "frame": "T = pandas.DataFrame({'w': range(300), 'g': 'a'})\nT.loc[150, 'w'] = VALUE\nf = lambda ga: T.w.sum()",
    "sparse": "M = scipy.sparse.csr_array([[VALUE]])\nf = lambda ga: M.sum()",
    "distribution": "D = scipy.stats.norm(VALUE)\nf = lambda ga: D.mean()",
    "generator": "R = np.random.default_rng(VALUE)\nf = lambda ga: R.random() + np.random.rand() + random.random()",
    "precision": "mp = mpmath.mp.clone()\nmp.dps = 20 + VALUE\nf = lambda ga: mp.sqrt(2) + mpmath.exp(mpmath.pi)",
    "method of a dict": "get = {0: VALUE}.get\nf = lambda ga: get(0)",
    "environment": "os.environ['GADYN_TEST'] = 'VALUE'\nf = lambda ga: os.environ.get('GADYN_TEST')",
    "environment, imported late": "os.environ['GADYN_TEST'] = 'VALUE'\ndef f(ga):\n import os\n"
    " return os.getenv('GADYN_TEST')",
    "logging": "log = logging.getLogger('a')\np = re.compile('VALUE')\ndef f(ga): print(log, p, file=sys.stderr)",
    "selection rule": "K = VALUE\n@dataclasses.dataclass(frozen=True)\nclass Odd(gd.Selection):\n"
    " def factors(self, fitness, frequencies): return fitness**K\nf = gd.GA(gd.OneMax(3), Odd())",
    "rule that is no dataclass": "class Odd(gd.Selection):\n def __init__(self, k): self.k = k\n"
    "f = gd.GA(gd.OneMax(3), Odd(VALUE))",
    "query": "K = VALUE\nf = lambda ga: len(pandas.DataFrame({'w': [2]}).query('w > @K'))",
    "environment, renamed": "os.environ['GADYN_TEST'] = 'VALUE'\ndef f(ga):\n from os import environ as settings\n"
    " return settings['GADYN_TEST']",
    "fitness function": "W = [VALUE]\nf = gd.FullModel(gd.GA(gd.FitnessFunction(lambda bits: W[0], 2)))",
    "map": "K = VALUE\nf = gd.Map(lambda x, r: K * r * x, {'r': 1}, 1)",
}
# Every cell, in a process with other hashes of text, under another file name and on other lines.
ELSEWHERE = """
import sys
from tests.finite.test_fingerprints import CELLS, digest
print(*(digest("\\n\\n" + cell, 1, "<another cell>") for cell in CELLS.values()))
"""


def defined(cell, value=1, file="<cell>"):
    scope = {"__name__": "__main__"}
    exec(compile(IMPORTS + cell.replace("VALUE", str(value)), file, "exec"), scope)
    return scope["f"]


def digest(cell, value, file="<cell>"):
    return fingerprint(defined(cell, value, file), "function").digest


@pytest.fixture(autouse=True)
def restore_the_environment(monkeypatch):
    monkeypatch.setenv("GADYN_TEST", "")


@pytest.fixture(scope="module")
def elsewhere():
    settings = {"capture_output": True, "text": True, "env": os.environ | {"PYTHONHASHSEED": "5"}}
    done = subprocess.run([sys.executable, "-c", ELSEWHERE], **settings)
    assert not done.stderr
    return dict(zip(CELLS, done.stdout.split(), strict=True))


@pytest.mark.parametrize("name", CELLS)
def test_a_change_is_seen_and_nothing_else(name, elsewhere):
    assert elsewhere[name] == digest(CELLS[name], 1) != digest(CELLS[name], 2)


def test_use_does_not_change_a_ga():
    ga = gd.GA(gd.NK(6, 2, seed=1) + 1, mutation=0.1)
    before = fingerprint(ga, "GA")
    gd.simulate(ga, 5, 2, seed=1, stop_at="optimum")
    assert fingerprint(ga, "GA") == before


def test_one_entry_of_a_long_series_counts(tmp_path):
    def total(ga, table):
        return table.sum()

    table = pandas.Series(range(256))
    assert gd.sweep(total, GA, GRID, store=tmp_path, table=table).value == 255 * 128
    table[100] = 0
    with pytest.raises(gd.InputError, match="different set of fixed arguments"):
        gd.sweep(total, GA, GRID, store=tmp_path, table=table)


@pytest.mark.parametrize(
    "cell",
    [
        "import lab_tools\nf = lambda ga: lab_tools.helper()",
        "from lab_tools import helper\nf = lambda ga: helper()",
        "import lab_settings\nf = lambda ga: getattr(lab_settings, 'S')['beta']",
        "def f(ga):\n from lab_tools import helper\n return helper()",
        "def f(ga):\n import lab_tools as tools\n return tools.helper()",
    ],
)
def test_globals_count_in_importable_modules(cell, tmp_path, monkeypatch):
    (tmp_path / "lab_settings.py").write_text("S = {'beta': 1}")
    (tmp_path / "lab_tools.py").write_text("import lab_settings\ndef helper(): return lab_settings.S['beta']")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("lab_settings", "lab_tools"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    same = {"function": defined(cell), "ga": GA, "grid": GRID, "store": tmp_path / "store"}
    assert gd.sweep(**same).value == gd.sweep(**same).value == 1
    importlib.import_module("lab_settings").S["beta"] = 2
    with pytest.raises(gd.InputError, match=r"different function \(what it reads has changed: lab_settings"):
        gd.sweep(**same)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda ga, lock=threading.Lock(): 1, "cannot pickle"),  # noqa: B008
        (
            defined("numbers = (n for n in [1])\ng = lambda: next(numbers)\nf = lambda ga: g()"),
            "g and through it numbers",
        ),
        (lambda ga: globals()["GRID"], "globals hides what is read"),
    ],
)
def test_what_cannot_be_identified_is_refused(function, message, tmp_path):
    with pytest.raises(gd.InputError, match=f"cannot identify the function.*{message}"):
        gd.sweep(function, GA, GRID, store=tmp_path / "store")
    assert not list(tmp_path.iterdir())


def test_a_worker_with_another_environment_adds_nothing_to_a_store(tmp_path, monkeypatch):
    function = defined("f = lambda ga: int(os.environ['GADYN_TEST'])")
    monkeypatch.setenv("GADYN_TEST", "1")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert gd.sweep(function, GA, GRID, store=tmp_path / "first", executor=pool).value == 1
        monkeypatch.setenv("GADYN_TEST", "2")
        with pytest.raises(gd.InputError, match="GADYN_TEST"):
            gd.sweep(function, GA, GRID, store=tmp_path / "second", executor=pool)
    assert gd.sweep(function, GA, GRID, store=tmp_path / "second").value == 2
