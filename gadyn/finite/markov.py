"""The exact Markov chain of a tiny population."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

import finitega
from gacore.arithmetic import FLOAT64, Arithmetic, Exact
from gacore.engine import Engine
from gacore.errors import InputError, LimitError
from gacore.limits import STEP, AnswerSize
from gacore.model import Model
from gacore.partitions import Partition, UnitationClasses
from gacore.rational import RationalFunctions, expressions_of, in_field, leaves
from gacore.scalars import Array, Number, exact
from gacore.selection.rules import RandomSelection
from gacore.spaces import Simplex
from gacore.stored import stored_as
from gacore.validation import COUNT, is_sequence
from gadyn.dynamics.models import require_model
from gadyn.finite.conditions import OPTIMUM, ConditionLike, as_condition
from gadyn.finite.methods import crosses
from gadyn.finite.starts import Point, StartLike, read_start
from gadyn.results.base import Result
from gadyn.results.drawing import draw
from gadyn.results.text import Columns, counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_STATES = {"float64": 8000, "Digits": 400, "fractions": 400, "symbols": 36}
HIGHEST_DEGREES = (2500, 80, 30, 12, 8)
"""Exact solutions grow with states × N × ℓ. These are its limits with no symbol, one, two, three and more."""


@stored_as("MarkovChain")
@dataclass(frozen=True, eq=False, repr=False)
class MarkovChain(Result):
    """The finite GA as a Markov chain on populations (Nix & Vose 1992), in the model's arithmetic.

    From counts n the next population is Multinomial(N, G(n/N)), as in `simulate` by default. Under `Truncation` a
    whole number of parents is drawn first. A model with k entries gives C(N + k − 1, N) states. Sets of states are
    given as indices into `states`, and a `start` is what `simulate` takes. All work is done when it is first asked for.

    Parameters
    ----------
    model : Model
        A `FullModel`, a model on classes if there is no crossover, or a `Map` on a simplex.
    population_size : int
        N.

    Examples
    --------
    A string that is twice as fit takes over a population of two with probability 4/5:

    >>> import gadyn as gd
    >>> chain = gd.MarkovChain(gd.FullModel(gd.GA(gd.Needle(1, 2)), "exact"), population_size=2)
    >>> chain.states.tolist(), chain.absorbing_states
    ([[2, 0], [1, 1], [0, 2]], array([0, 2]))
    >>> chain.limiting_distribution(["0", "1"])[0]
    Fraction(4, 5)
    """

    model: Model
    population_size: int

    def __post_init__(self) -> None:
        model, size = require_model(self.model), COUNT.check("population_size", self.population_size)
        object.__setattr__(self, "population_size", size)
        if not isinstance(model.space, Simplex):
            raise InputError(f"the states of {model!r} are not populations; pass FullModel(ga) or UnitationModel(ga)")
        if model.ga is not None and crosses(model.ga) and not _is_on_strings(model):
            raise InputError(
                "with crossover, the counts in classes of strings are no Markov chain, because a finite population "
                "is not symmetric; use FullModel(ga), or a GA with crossover=None"
            )
        self._require_few_states()

    def _require_few_states(self) -> None:
        kinds, size, arithmetic = self.model.space.size, self.population_size, self.model.arithmetic
        name = "float64" if arithmetic.is_float else "fractions" if isinstance(arithmetic, Exact) else "Digits"
        if name == "fractions" and kinds <= MOST_STATES[name] and self._symbols:
            name = "symbols"
        most = MOST_STATES[name]
        fits = next(n for n in range(most + 1) if math.comb(n + kinds, n + 1) > most or n == size)
        if fits < size:
            is_huge = min(size, kinds) > 50 or math.comb(size + kinds - 1, kinds - 1) > 10**12
            count = "over 10¹²" if is_huge else f"{math.comb(size + kinds - 1, kinds - 1):,}"
            way_out = f"a population of at most {fits}" if fits else "a shorter string"
            raise LimitError(
                f"a population of {size:,} over {kinds:,} kinds of string has {count} states, but the limit with "
                f"{name} is {most:,}; use {way_out}, or simulate"
            )

    @cached_property
    def _symbols(self) -> int:
        model: Any = self.model
        if not isinstance(model.arithmetic, Exact) or model.ga is None:
            return 0
        size = AnswerSize(model.ga, model.fitness, model.uniform())
        if not size.is_symbolic:
            return 0
        size.require(STEP)
        return max(len(leaves(model.step(model.uniform()))), len(leaves(p.value for p in model.parameters.values())), 1)

    @cached_property
    def states(self) -> Array:
        """One row for each population: its count of each of the model's strings or classes."""
        return _frozen(finitega.populations(self.model.space.size, self.population_size))

    @cached_property
    def transition_matrix(self) -> Array:
        """Entry (j, i) is the probability of going from state i to state j, so each column sums to 1."""
        return _frozen(self._on_matrix(lambda matrix, _: matrix))

    @cached_property
    def mean_fitness(self) -> Array:
        """Of each state."""
        return _frozen(self.model.observe(_shares(self.states, self.model.arithmetic)))

    @property
    def communicating_classes(self) -> tuple[Array, ...]:
        """The sets of states that can all reach each other."""
        return tuple(members for members, _ in self._classes)

    @property
    def closed_classes(self) -> tuple[Array, ...]:
        """The communicating classes that are never left."""
        return tuple(members for members, closed in self._classes if closed)

    @property
    def absorbing_states(self) -> Array:
        """The states that are never left."""
        return np.array([members[0] for members in self.closed_classes if len(members) == 1], dtype=np.int64)

    def distribution(self, start: StartLike = None) -> Array:
        """The probability of each state in generation 0.

        Parameters
        ----------
        start : optional
            As in `simulate`. By default, a random population.

        Returns
        -------
        ndarray of shape (state,)
        """
        return self._on_matrix(lambda _, arithmetic: self._start(start, arithmetic))

    def stationary_distribution(self) -> Array:
        """The share of time in each state in the long run. It is an error if that depends on the start.

        Returns
        -------
        ndarray of shape (state,)
        """
        closed = self.closed_classes
        if len(closed) > 1:
            raise InputError(
                f"the chain has {len(closed)} closed classes, among them "
                f"{counted(len(self.absorbing_states), 'absorbing state')}, so the long run depends on the start; "
                "see absorbing_states and limiting_distribution(start), or give the GA mutation"
            )
        return self._solve(lambda matrix, arithmetic: finitega.stationary(matrix, closed[0], arithmetic))

    def limiting_distribution(self, start: StartLike = None) -> Array:
        """The share of time in each state in the long run from `start`. Without mutation: fixation probabilities.

        Parameters
        ----------
        start : optional
            As in `simulate`. By default, a random population.

        Returns
        -------
        ndarray of shape (state,)
        """
        passing = np.setdiff1d(np.arange(len(self.states)), np.concatenate(self.closed_classes))

        def solve(matrix: Array, arithmetic: Arithmetic) -> Array:
            entries, limit = self._start(start, arithmetic), arithmetic.zeros(len(matrix))
            if len(passing):
                stays = finitega.visits(matrix, passing, entries[passing], arithmetic)
                entries = entries + arithmetic.matmul(matrix[:, passing], stays)
            for closed in self.closed_classes:
                within = 1 if len(closed) == 1 else finitega.stationary(matrix, closed, arithmetic)[closed]
                limit[closed] = within * entries[closed].sum()
            return limit

        return self._solve(solve)

    def hitting_times(self, until: ConditionLike | Sequence[bool] | Array = OPTIMUM) -> Array:
        """From each state, the expected generations until a condition holds: infinite if it may never.

        Parameters
        ----------
        until : condition or sequence of bool, default "optimum"
            A condition as in `simulate`, or one truth value for each state.

        Returns
        -------
        ndarray of shape (state,)
        """
        target = self.satisfies(until)
        sure = finitega.sure_to_reach(self._graph, target)
        times = self._solve(lambda matrix, arithmetic: _waits(matrix, sure & ~target, arithmetic))
        times[~sure] = math.inf
        return times

    def expected_hitting_time(
        self, until: ConditionLike | Sequence[bool] | Array = OPTIMUM, start: StartLike = None
    ) -> Number:
        """The mean of `simulate`'s waiting time.

        Parameters
        ----------
        until : condition or sequence of bool, default "optimum"
            A condition as in `simulate`, or one truth value for each state.
        start : optional
            As in `simulate`. By default, a random population.

        Returns
        -------
        number
        """
        target = self.satisfies(until)
        sure = finitega.sure_to_reach(self._graph, target)
        founders, shares = self._founders(start)
        possible = (self.states == founders).all(axis=1) if len(founders) else ~self.states[:, shares == 0].any(axis=1)
        if not sure[possible].all():
            return math.inf

        def solve(matrix: Array, arithmetic: Arithmetic) -> Array:
            return np.array([_waits(matrix, sure & ~target, arithmetic) @ self._start(start, arithmetic)])

        return self._solve(solve).tolist()[0]

    def satisfies(self, condition: ConditionLike | Sequence[bool] | Array) -> Array:
        """Whether each state meets a condition.

        Parameters
        ----------
        condition : condition
            As in `simulate`, without `lasting`.

        Returns
        -------
        ndarray of bool, of shape (state,)
        """
        if (
            is_sequence(condition)
            and np.asarray(condition).dtype == bool
            and np.asarray(condition).shape == (len(self.states),)
        ):
            return np.array(condition)
        model: Any = self.model
        if model.ga is None:
            raise InputError("this model has no GA, so give the target as one truth value for each state")
        criterion = as_condition(condition).criterion(model.ga.landscape, self.population_size)
        if criterion.lasting > 1:
            raise InputError(f"{condition!r} is about several generations, but a state is one; leave out lasting")
        if criterion.members is None:
            return criterion.met_by(self.states, FLOAT64.array(model.fitness))
        if not _is_on_strings(model) and (criterion.members.schemas or not isinstance(model.space, UnitationClasses)):
            raise InputError(f"the model's classes do not show {condition!r}; build the chain on FullModel(ga)")
        return criterion.met_by(self.states, criterion.members.evaluate(model.space.representatives()))

    def _founders(self, start: Any) -> tuple[Array, Array]:
        """The first generation's counts if they are given, and else the distribution of its strings."""
        model: Any = self.model
        nobody = np.zeros(0, dtype=np.int64)
        if isinstance(start, Point) and start.model.space == model.space:
            start = start.population
        if start is None and model.ga is not None:
            return nobody, model.uniform()
        if model.ga is None or (np.shape(start) == (model.space.size,) and not isinstance(start[0], str)):
            return nobody, model.space.validate(start, model.arithmetic)
        return read_start(start, model.length, self.population_size).on(model.space)

    def _start(self, start: Any, arithmetic: Arithmetic) -> Array:
        founders, shares = self._founders(start)
        if len(founders):
            return arithmetic.array((self.states == founders).all(axis=1).astype(int))
        shares = arithmetic.array(shares)
        return finitega.multinomial_matrix(self.states, (shares / shares.sum())[None])[:, 0]

    @cached_property
    def _parents(self) -> Array | None:
        """Under truncation, every set of parents, as a row of counts."""
        count = None if self.model.ga is None else self.model.ga.selection.parent_count(self.population_size)
        return None if count is None else finitega.populations(self.model.space.size, count)

    def _truncation(self, arithmetic: Arithmetic) -> tuple[Array, Array]:
        assert isinstance(self.model, Engine) and self._parents is not None
        return finitega.truncation(self.states, self._parents, self.model.selector.level_of, arithmetic)

    def _steps(self, model: Model) -> Array:
        """The distribution of a child of each state, or under truncation of each set of parents."""
        if self._parents is not None:
            model = model.with_parameter("selection", RandomSelection())
        parents = self.states if self._parents is None else self._parents
        return np.array([model.advance(population) for population in _shares(parents, model.arithmetic)])

    def _transitions(self, children: Array, arithmetic: Arithmetic) -> Array:
        matrix = finitega.multinomial_matrix(self.states, children)
        return matrix if self._parents is None else arithmetic.matmul(matrix, self._truncation(arithmetic)[0])

    def _in_symbols(self, work: Callable[[Array, Arithmetic], Array]) -> Array:
        """`work` on the steps from all states, as quotients of polynomials."""
        model: Any = self.model

        def on_quotients(field: RationalFunctions) -> Array:
            return expressions_of(field.array(work(self._steps(model.with_arithmetic(field)), field)))

        return in_field(on_quotients, model.fitness)

    @cached_property
    def _children(self) -> Array:
        return self._in_symbols(lambda children, _: children) if self._symbols else self._steps(self.model)

    @cached_property
    def _matrix(self) -> Array:
        return self._transitions(self._children, self.model.arithmetic)

    def _solve(self, work: Callable[[Array, Arithmetic], Array]) -> Array:
        """`_on_matrix` for work that inverts it, unless the exact answer would be too long."""
        degree = len(self.states) * self.population_size * (self.model.ga.length if self.model.ga else 1)
        most = HIGHEST_DEGREES[min(self._symbols, len(HIGHEST_DEGREES) - 1)]
        if isinstance(self.model.arithmetic, Exact) and degree > most:
            raise LimitError(
                f"solving this chain exactly would take too long: states × N × ℓ is {degree:,}, and the limit with "
                f"{counted(self._symbols, 'symbol')} is {most:,}; use a smaller population, fewer symbols, or Digits"
            )
        return self._on_matrix(work)

    def _on_matrix(self, work: Callable[[Array, Arithmetic], Array]) -> Array:
        """`work(transition matrix, arithmetic)`, in the form in which users get numbers."""
        if self._symbols:
            return self._in_symbols(lambda children, field: work(self._transitions(children, field), field))
        return work(self._matrix, self.model.arithmetic)

    @cached_property
    def _graph(self) -> Any:
        parents_of = None if self._parents is None else self._truncation(FLOAT64)[1]
        return finitega.transition_graph(self.states, self._children != 0, parents_of)

    @cached_property
    def _classes(self) -> list[tuple[Array, bool]]:
        return [(_frozen(members), closed) for members, closed in finitega.communicating_classes(self._graph)]

    def headline(self) -> str:
        classes, closed = len(self.communicating_classes), len(self.closed_classes)
        structure = "all communicate" if classes == 1 else f"{classes:,} communicating classes, {closed:,} closed"
        absorbing = f"; {counted(len(self.absorbing_states), 'absorbing state')}" * bool(len(self.absorbing_states))
        return (
            f"Markov chain of population {self.population_size:,}: {len(self.states):,} states, {structure}{absorbing}"
        )

    def shown_columns(self) -> Columns:
        names = self.model.space.labels()
        populations = [", ".join(f"{state[k]} × {names[k]}" for k in np.flatnonzero(state)) for state in self.states]
        return {"state": np.arange(len(self.states)), "population": populations, "mean_fitness": self.mean_fitness}

    def columns(self) -> Columns:
        table = {**self.shown_columns(), "absorbing": np.isin(np.arange(len(self.states)), self.absorbing_states)}
        return table | ({"stationary": self.stationary_distribution()} if len(self.closed_classes) == 1 else {})

    def plot(self, ax: Axes | None = None) -> Axes:
        """The long-run distribution of mean fitness, from a random start."""
        return draw("runs:plot_chain", self, ax)


def _shares(counts: Array, arithmetic: Arithmetic) -> Array:
    shares: Array = arithmetic.array(counts) / arithmetic.number(exact(counts[0].sum()))
    return shares


def _is_on_strings(model: Model) -> bool:
    return isinstance(model.space, Partition) and set(model.space.class_sizes()) == {1}


def _waits(matrix: Array, waiting: Array, arithmetic: Arithmetic) -> Array:
    times = arithmetic.zeros(len(matrix))
    if waiting.any():
        times[waiting] = finitega.waits(matrix, np.flatnonzero(waiting), arithmetic)
    return times


def _frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array
