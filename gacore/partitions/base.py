"""What every partition of the strings can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gacore.arithmetic import FLOAT64, Arithmetic
from gacore.errors import LimitError
from gacore.ga import GA
from gacore.scalars import Array, Number
from gacore.spaces import Simplex, StateLike
from gacore.strings import as_bits, index_bits
from gacore.validation import Bounds

LONGEST_LISTED = 28
_STRINGS_AT_ONCE = 1 << 16


class Partition(Simplex, ABC):
    """Populations in which the strings of one class are equally frequent, with one frequency for each class.

    A subclass writes `labels`, `class_of` and `violation`, and names its `axis_label`. The rest follows by going
    through all 2^ℓ strings. For longer strings, write formulas for `class_sizes`, `representatives` and
    `schema_shares` too.

    Parameters
    ----------
    length : int
        The number of loci.
    size : int
        The number of classes.

    Examples
    --------
    >>> import gadyn as gd
    >>> classes = gd.UnitationModel(gd.GA(gd.Needle(3, 2))).space
    >>> classes.labels(), classes.class_sizes()
    (['0', '1', '2', '3'], [1, 3, 3, 1])
    >>> classes.lift([0, 0.75, 0, 0.25]).tolist()
    [0.0, 0.25, 0.25, 0.0, 0.25, 0.0, 0.0, 0.25]
    """

    length: int
    axis_label = "class"

    def __init__(self, length: int, size: int) -> None:
        vars(self).update(length=length, size=size)

    @abstractmethod
    def labels(self) -> list[str]:
        """The name of each class."""

    @abstractmethod
    def class_of(self, bits: Array) -> Array:
        """The index of the class of each string, given as a row of bits."""

    @abstractmethod
    def violation(self, ga: GA) -> str | None:
        """What in a GA tells the strings of one class apart, in words, or None if nothing does."""

    def respected_by(self, ga: GA) -> bool:
        """Whether the GA keeps the strings of each class equally frequent, so that a model on classes is exact."""
        return self.violation(ga) is None

    def refines(self, other: Partition) -> bool:
        """Whether each class is known to lie within one of another partition's, so that `convert` lists no strings."""
        return False

    def parents(self, coarser: Partition) -> Array:
        """The class of a partition that this one `refines` in which each class lies."""
        return _nesting(self, coarser).parents

    def spread(self, p: Array, coarser: Partition, arithmetic: Arithmetic = FLOAT64) -> Array:
        """The same population as `p`, which is on a partition that this one `refines`, unchecked."""
        parents, shares, float_shares = _nesting(self, coarser)
        population: Array = p[parents] * (float_shares if arithmetic.is_float else arithmetic.array(shares))
        return population

    def singles_out(self, strings: Array) -> bool:
        """Whether each of these rows of bits is alone in its class, so that any mixture of them is a state."""
        sizes = self.class_sizes()
        return all(sizes[index] == 1 for index in np.unique(self.class_of(strings)))

    def classes(self) -> Array:
        """The class of each of the 2^ℓ strings, by the string's index."""
        count = self._require_listable()
        firsts = range(0, count, _STRINGS_AT_ONCE)
        batches = (np.arange(first, min(first + _STRINGS_AT_ONCE, count)) for first in firsts)
        return np.concatenate([self.class_of(index_bits(batch, self.length)) for batch in batches])

    def _require_listable(self) -> int:
        if self.length > LONGEST_LISTED:
            raise LimitError(
                f"a population of 2^{self.length} strings is too large to write down (the limit is length "
                f"{LONGEST_LISTED}); stay with the classes, and use full_spectrum for stability among strings"
            )
        return 1 << self.length

    def class_sizes(self) -> list[int]:
        """The number of strings in each class."""
        sizes: list[int] = np.bincount(self.classes(), minlength=self.size).tolist()
        return sizes

    def representatives(self) -> Array:
        """One string from each class, as rows of bits."""
        return index_bits(np.unique(self.classes(), return_index=True)[1], self.length)

    def schema_shares(self, defined: Mapping[int, int]) -> list[Fraction]:
        """The share of each class's strings that have the alleles `defined`, given as {locus: allele}."""
        instances = self._instances(self.classes(), defined)
        counts = np.bincount(instances, minlength=self.size).tolist()
        return list(map(Fraction, counts, self.class_sizes(), strict=True))

    def _instances(self, tables: Array, defined: Mapping[int, int]) -> Array:
        """A schema's entries of a table over all strings, or of each row of them."""
        rows = tables.shape[:-1]
        cube = tables.reshape(rows + (2,) * self.length)
        return cube[(..., *(defined.get(locus, slice(None)) for locus in range(self.length)))].reshape(*rows, -1)

    def uniform(self, arithmetic: Arithmetic = FLOAT64) -> Array:
        """The random population: every string equally frequent."""
        return arithmetic.array([Fraction(size, 1 << self.length) for size in self.class_sizes()])

    def centre(self) -> Array:
        return self.uniform()

    def index(self, which: int | str) -> int:
        """The index of a class, given as that index or by one of its strings, such as "01101"."""
        if isinstance(which, str):
            return int(self.class_of(as_bits(which, self.length)[None])[0])
        return int(Bounds(0, self.size - 1, integer=True).check(f"the {self.index_label}", which))

    def vertex(self, which: int | str, arithmetic: Arithmetic = FLOAT64) -> Array:
        """All weight on one class, given as for `index`."""
        p = arithmetic.zeros(self.size)
        p[self.index(which)] += 1
        return p

    def read(self, state: StateLike, arithmetic: Arithmetic = FLOAT64) -> Array:
        return self.vertex(state, arithmetic) if isinstance(state, str) else self.validate(state, arithmetic)

    def lift(self, population: StateLike, arithmetic: Arithmetic = FLOAT64) -> Array:
        """The population of strings that spreads each class's frequency evenly over it."""
        classes = self.classes()
        lifted: Array = (self.validate(population, arithmetic) / arithmetic.array(self.class_sizes()))[classes]
        return lifted

    def project(self, strings: StateLike, arithmetic: Arithmetic = FLOAT64) -> Array:
        """The frequency of each class in a population of strings."""
        q, p = Simplex(self._require_listable()).validate(strings, arithmetic), arithmetic.zeros(self.size)
        np.add.at(p, self.classes(), q)
        return p

    def convert(self, population: StateLike, source: Partition, arithmetic: Arithmetic = FLOAT64) -> Array:
        """The frequency of each class in a population that is given on another partition."""
        if source == self:
            return self.validate(population, arithmetic)
        if self.refines(source):
            return self.spread(source.validate(population, arithmetic), source, arithmetic)
        if source.refines(self):
            p = arithmetic.zeros(self.size)
            np.add.at(p, source.parents(self), source.validate(population, arithmetic))
            return p
        return self.project(source.lift(population, arithmetic), arithmetic)

    def schema_frequency(self, p: Array, defined: Mapping[int, int], arithmetic: Arithmetic = FLOAT64) -> Number:
        """The frequency of the schema {locus: allele} in a valid population, or in each row of them."""
        return p @ arithmetic.array(self.schema_shares(defined))

    def allele_frequencies(self, p: Array, arithmetic: Arithmetic = FLOAT64) -> Array:
        """[..., i, a] is the frequency of allele a at locus i. Each is summed alone, so a rare one keeps its digits."""
        frequencies = arithmetic.zeros((*p.shape[:-1], self.length, 2))
        for locus, allele in np.ndindex(self.length, 2):
            frequencies[..., locus, allele] = self.schema_frequency(p, {locus: allele}, arithmetic)
        return frequencies

    def disequilibria(self, p: Array, arithmetic: Arithmetic = FLOAT64) -> Array:
        """[..., i, j] is D = p11 p00 − p10 p01 for two different loci. The diagonal is left to the caller."""
        d = arithmetic.zeros((*p.shape[:-1], self.length, self.length))
        for i, j in zip(*np.triu_indices(self.length, 1), strict=True):
            d[..., i, j] = d[..., j, i] = self._disequilibrium(p, int(i), int(j), arithmetic)
        return d

    def _disequilibrium(self, p: Array, i: int, j: int, arithmetic: Arithmetic) -> Number:
        p00, p01, p10, p11 = (self.schema_frequency(p, {i: a, j: b}, arithmetic) for a, b in np.ndindex(2, 2))
        return p11 * p00 - p10 * p01

    def to_dict(self) -> dict[str, Any]:
        """By default only what printing and drawing need, since a file cannot hold a subclass's code."""
        return LabelledSimplex(self.labels(), self.axis_label, self.is_numbered).to_dict()

    def __eq__(self, other: object) -> bool:
        """By attributes, since labels do not say which loci a class is about. A cache that only one has is ignored."""
        if type(other) is not type(self):
            return False
        for name, own in vars(self).items():
            theirs = vars(other).get(name, own)
            if own is not theirs and not (
                np.array_equal(own, theirs) if isinstance(own, np.ndarray) else own == theirs
            ):
                return False
        return True

    def __hash__(self) -> int:
        return hash((type(self), self.length, self.size))

    def __repr__(self) -> str:
        return f"{type(self).__name__}(length={self.length})"


class _Nesting(NamedTuple):
    parents: Array
    shares: list[Fraction]
    float_shares: Array


@lru_cache(maxsize=64)
def _nesting(finer: Partition, coarser: Partition) -> _Nesting:
    parents, sizes = coarser.class_of(finer.representatives()), coarser.class_sizes()
    shares = [Fraction(size, sizes[parent]) for size, parent in zip(finer.class_sizes(), parents, strict=True)]
    return _Nesting(parents, shares, FLOAT64.array(shares))


class LabelledSimplex(Simplex):
    """What a file keeps of a user's own partition."""

    kind = "labelled"
    _labels: list[str]

    def __init__(self, labels: Sequence[str], axis_label: str, is_numbered: bool) -> None:
        vars(self).update(size=len(labels), _labels=list(labels), axis_label=axis_label, is_numbered=is_numbered)

    def labels(self) -> list[str]:
        return list(self._labels)

    def to_dict(self) -> dict[str, Any]:
        names = {"labels": self.labels(), "axis_label": self.axis_label, "is_numbered": self.is_numbered}
        return {"kind": self.kind, **names}
