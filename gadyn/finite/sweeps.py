"""Any function of a GA, over a grid of parameters."""

import inspect
import math
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from functools import partial
from itertools import product
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from gacore.engine import require_ga
from gacore.errors import InputError
from gacore.ga import GA
from gacore.scalars import Array
from gacore.validation import is_sequence, require_at_most
from gadyn.finite.execution import Tether, perform, worker_count
from gadyn.finite.fingerprints import fingerprint, require_environment
from gadyn.finite.methods import calls_python
from gadyn.finite.simulation import read_seed
from gadyn.finite.store import Store
from gadyn.finite.values import Points, Variables, variables_of
from gadyn.results.atomic import FilePath
from gadyn.results.catalogue import code_name
from gadyn.results.netcdf import provenance

if TYPE_CHECKING:
    from xarray import Dataset

MOST_POINTS = 200_000


def sweep(
    function: Callable[..., Any],
    ga: GA,
    grid: Mapping[Any, Any],
    *,
    seed: int | None = None,
    store: FilePath | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    **fixed: Any,
) -> Dataset:
    """Call `function(ga, **arguments)` at every point of a grid, and gather what it returns.

    Parameters
    ----------
    function : callable
        It may return a number, text, an array, a DataFrame, a result, or a dict of those.
    ga : GA
        The GA that the grid varies.
    grid : mapping
        The values of each parameter. A key that is a path in the GA ("mutation.rate", "selection"), or a function
        from a value to a GA, changes the GA. Any other is passed as a keyword argument.
    seed : int, optional
        A function that takes a `seed` gets its own at each point, made from this one and the point's place.
    store : str or path-like, optional
        A folder in which each point is kept as it finishes, so that the same call goes on from there after a kill.
        It is refused if any input differs, the globals that the function reads included. Files are not tracked.
    executor : concurrent.futures.Executor, optional
        Where the points go, such as a process pool or Dask's `client.get_executor()`.
    workers : int, optional
        The number of threads where there is no executor, by default one for each core.
    **fixed
        Keyword arguments that are the same at every point.

    Returns
    -------
    xarray.Dataset
        A dimension for each key of `grid`, and a variable for each thing returned.

    Examples
    --------
    >>> import gadyn as gd
    >>> def flips(ga, size):
    ...     return size * ga.length * ga.mutation.rate
    >>> data = gd.sweep(flips, gd.GA(gd.OneMax(8)), {"mutation.rate": [0.125, 0.25], "size": [10, 100]})
    >>> data.value.values.tolist()
    [[10.0, 100.0], [20.0, 200.0]]
    """
    if not callable(function):
        raise InputError(f"{function!r} is not a function; write sweep(function, ga, grid)")
    require_ga("sweep", ga)
    axes = _read_grid(grid)
    coordinates = {_name(key): _coordinate(_name(key), values) for key, values in axes.items()}
    if len(coordinates) < len(axes) or axes.keys() & fixed.keys():
        raise InputError(f"a parameter is given twice among {', '.join([*map(_name, axes), *fixed])}; give each once")
    settings = [_setting(ga, dict(zip(axes, values, strict=True))) for values in product(*axes.values())]
    kept = None if store is None else Store(store)
    if _takes_seed(function, seed, "seed" in axes):
        seed = read_seed(kept.seed if seed is None and kept is not None else seed)
        for index, (_, arguments) in enumerate(settings):
            arguments["seed"] = int(
                np.random.SeedSequence(seed, spawn_key=(index,)).generate_state(1, np.uint64)[0] >> 12
            )
    _require_arguments(function, ga, {**fixed, **settings[0][1]})
    count = worker_count(executor, workers, any(map(calls_python, (ga, settings[-1][0]))))

    points = Points(coordinates)
    attributes = provenance(ga, seed) | {"function": code_name(function)}
    reads: dict[str, str] = {}
    if kept is not None:
        parts = {"function": function, "GA": ga, "grid": axes, "set of fixed arguments": dict(sorted(fixed.items()))}
        inputs = {role: fingerprint(part, role) for role, part in parts.items()}
        reads = {name: digest for part in inputs.values() for name, digest in part.reads.items()}
        kept.claim(points.to_dataset().assign_attrs(attributes), inputs)
        for index, variables in kept.finished():
            points.add(index, variables)
    missing = [index for index in range(len(settings)) if index not in points.finished]

    def collect(task: int, variables: Variables) -> None:
        points.add(missing[task], variables)
        if kept is not None:
            kept.keep(missing[task], variables)

    places = [
        ", ".join(map("{}={}".format, coordinates, values, strict=True)) for values in product(*coordinates.values())
    ]
    tasks = [(function, settings[i][0], {**fixed, **settings[i][1]}, places[i]) for i in missing]
    evaluate = partial(_evaluate, {} if executor is None else reads)
    perform(evaluate, tasks, [1] * len(tasks), "sweeping", executor, count, collect)
    return points.to_dataset().assign_attrs(attributes)


def _evaluate(
    reads: dict[str, str], function: Callable[..., Any], ga: GA, arguments: dict[str, Any], place: str, _: Tether
) -> Variables:
    require_environment(reads)
    try:
        return variables_of(function(ga, **arguments))
    except Exception as error:
        error.add_note(f"at the sweep's point {place}")
        raise


def _read_grid(grid: Any) -> dict[Any, list[Any]]:
    if not isinstance(grid, Mapping) or not grid:
        raise InputError(f'grid is {grid!r}, but must be like {{"mutation.rate": [0.01, 0.02]}}')
    for key, values in grid.items():
        if not (isinstance(key, str) or callable(key)) or not is_sequence(values):
            raise InputError(f"the grid has {key!r}: {values!r}, but takes a parameter and a list of its values")
    axes = {key: values if hasattr(values, "__len__") else list(values) for key, values in grid.items()}
    points = math.prod(map(len, axes.values()))
    if not points:
        raise InputError(f"the grid has no values for {_name(min(axes, key=lambda key: len(axes[key])))}; give some")
    require_at_most("the number of points in the grid", points, MOST_POINTS, "make it coarser, or split it")
    return {key: [x.item() if isinstance(x, np.generic) else x for x in values] for key, values in axes.items()}


def _name(key: Any) -> str:
    return key if isinstance(key, str) else code_name(key).replace("<lambda>", "parameter")


def _coordinate(name: str, values: list[Any]) -> Array:
    """Numbers as numbers, and anything else as its text."""
    if all(isinstance(value, Real) for value in values):
        array = np.array(values)
        array = array.astype(float) if array.dtype == object else array
    else:
        array = np.array(list(map(str, values)))
    if len(set(array.tolist())) < len(values):
        raise InputError(f"the grid has a value of {name} twice; give each once, and sweep seed for repeats")
    return array


def _setting(ga: GA, point: dict[Any, Any]) -> tuple[GA, dict[str, Any]]:
    """The GA at a point, and the point's other arguments. Whole GAs and parts come before the numbers in them."""
    arguments = {}
    for key, value in sorted(point.items(), key=lambda item: -1 if callable(item[0]) else item[0].count(".")):
        if callable(key):
            require_ga("sweep", ga := key(value))
        elif "." in key or key in GA.__dataclass_fields__:
            ga = ga.with_parameter(key, value)
        else:
            arguments[key] = value
    return ga, arguments


def _takes_seed(function: Callable[..., Any], seed: int | None, swept: bool) -> bool:
    """Whether to hand out seeds: on request, or where the function asks for one and has none of its own."""
    if swept and seed is not None:
        raise InputError(f"seed is {seed} and is also swept; leave one out")
    parameter = inspect.signature(function).parameters.get("seed")
    unset = parameter is not None and (parameter.default is None or parameter.default is parameter.empty)
    return not swept and (seed is not None or unset)


def _require_arguments(function: Callable[..., Any], ga: GA, arguments: dict[str, Any]) -> None:
    try:
        inspect.signature(function).bind(ga, **arguments)
    except TypeError as error:
        call = ", ".join(["ga", *(f"{name}=..." for name in arguments)])
        raise InputError(
            f"cannot call {code_name(function)}({call}): {error}. Parameters of the GA are dotted paths such as "
            '"mutation.rate", and the function must take all others'
        ) from None
