"""Sums of terms, evaluated on packed strings: fitness, and membership of the sets that a run watches."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from finitega.intrinsics import popcount
from finitega.linking import kernel, stage
from finitega.packing import BLOCK, unpack
from gacore.arithmetic import FLOAT64
from gacore.compilation import formula
from gacore.landscapes.terms import Terms
from gacore.scalars import Array

_SCHEMA, _COUNT, _TABLE, _PREFIX = range(4)
_TERM = np.dtype([(name, np.int64) for name in ("kind", "first", "last", "values")], align=True)
_PIECE = np.dtype([("word", np.int64), *((name, np.uint64) for name in ("mask", "alleles", "shift"))], align=True)
_BITS_AT_ONCE = 1 << 22


class Program(NamedTuple):
    """Several sums of terms. A term reads the words of a string piece by piece, and looks up one of `values`."""

    starts: Array
    """Sum s has the terms from `starts[s]` up to `starts[s + 1]`."""
    offsets: Array
    denominators: Array
    terms: Array
    pieces: Array
    values: Array


def assemble(sums: Sequence[Terms]) -> Program:
    """The program of some sums. It leaves out Python code, for `add_functions`."""
    starts, terms, pieces, values, used = [0], [], list[tuple[int, ...]](), [np.zeros(0)], 0
    for total in sums:
        for kind, parts, numbers in _terms(total):
            terms.append((kind, len(pieces), len(pieces) + len(parts), used))
            pieces += parts
            values.append(FLOAT64.array(numbers))
            used += len(numbers)
        starts.append(len(terms))
    return Program(
        np.array(starts),
        FLOAT64.array([total.offset for total in sums]),
        FLOAT64.array([1 if total.functions else total.denominator for total in sums]),
        np.array(terms, dtype=_TERM),
        np.array(pieces, dtype=_PIECE),
        np.concatenate(values),
    )


def _terms(total: Terms) -> Iterator[tuple[int, list[tuple[int, ...]], Sequence[Any]]]:
    """In the order of `Terms.evaluate`, so that the sums agree to the last bit."""
    for loci, alleles, coefficient in total.schemas:
        yield _SCHEMA, _by_word(loci, alleles), [coefficient]
    for loci, values in total.counts:
        yield _COUNT, _by_word(loci, [0] * len(loci)), values
    for loci, values in total.tables:
        yield _TABLE, _by_stretch(loci), values
    for loci, values in total.prefixes:
        yield _PREFIX, _by_stretch(loci), values


def _by_word(loci: Sequence[int], alleles: Sequence[int]) -> list[tuple[int, ...]]:
    words: dict[int, tuple[int, int]] = {}
    for locus, allele in zip(map(int, loci), map(int, alleles), strict=True):
        (mask, wanted), place = words.get(locus // 64, (0, 0)), 63 - locus % 64
        words[locus // 64] = mask | 1 << place, wanted | allele << place
    return [(word, mask, wanted, 0) for word, (mask, wanted) in words.items()] or [(0, 0, 0, 0)]


def _by_stretch(loci: Sequence[int]) -> list[tuple[int, ...]]:
    """One piece for each stretch of neighbouring loci within a word."""
    pieces: list[tuple[int, ...]] = []
    for (word, _), group in groupby(enumerate(map(int, loci)), lambda pair: (pair[1] // 64, pair[1] - pair[0])):
        stretch = [locus for _, locus in group]
        pieces.append((word, (1 << len(stretch)) - 1, 0, 63 - stretch[-1] % 64))
    return pieces


def scratch_indices() -> Array:
    return np.zeros(BLOCK, dtype=np.uint64)


@stage
def score(program: Program, which: int, strings: Array, start: int, stop: int, index: Array, out: Array) -> None:
    """Write sum number `which` of the strings from `start` to `stop`, at most a block, to the front of `out`."""
    count, offset, denominator = stop - start, program.offsets[which], program.denominators[which]
    for i in range(count):
        out[i] = offset
    for t in range(program.starts[which], program.starts[which + 1]):
        term = program.terms[t]
        if term["kind"] == _SCHEMA and term["last"] - term["first"] == 1:
            piece, value = program.pieces[term["first"]], program.values[term["values"]]
            row, mask, alleles = strings[piece["word"]][start:], piece["mask"], piece["alleles"]
            for i in range(count):
                out[i] += value if row[i] & mask == alleles else 0.0
        else:
            pieces, values = program.pieces[term["first"] : term["last"]], program.values[term["values"] :]
            _add_term(term["kind"], pieces, values, strings, start, index[:count], out)
    for i in range(count if denominator != 1 else 0):
        out[i] /= denominator


@stage
def _add_term(kind: int, pieces: Array, values: Array, strings: Array, start: int, index: Array, out: Array) -> None:
    """The index is the number that the loci spell, their leading ones, or how many differ from the alleles."""
    read = np.uint64(0)
    for i in range(len(index)):
        index[i] = 0
    for p in range(len(pieces)):
        piece = pieces[p]
        row, mask, alleles, shift = strings[piece["word"]][start:], piece["mask"], piece["alleles"], piece["shift"]
        if kind == _TABLE:
            for i in range(len(index)):
                index[i] = (index[i] << popcount(mask)) | ((row[i] >> shift) & mask)
        elif kind == _PREFIX:
            for i in range(len(index)):
                zeros = ~(row[i] >> shift) & mask
                for power in range(6):  # mark every locus after the first zero as well
                    zeros |= zeros >> np.uint64(1 << power)
                index[i] += popcount(zeros ^ mask) if index[i] == read else np.uint64(0)
            read += popcount(mask)
        else:
            for i in range(len(index)):
                index[i] += popcount((row[i] & mask) ^ alleles)
    if kind == _SCHEMA:
        value = values[0]
        for i in range(len(index)):
            out[i] += 0.0 if index[i] else value
    else:
        for i in range(len(index)):
            out[i] += values[index[i]]


@formula(inline=True)
def score_all(program: Program, strings: Array, index: Array, fitness: Array) -> None:
    """Sum number 0 of as many strings as `fitness` has room for."""
    for start in range(0, len(fitness), BLOCK):
        score(program, 0, strings, start, min(start + BLOCK, len(fitness)), index, fitness[start:])


def add_functions(terms: Terms, strings: Array, fitness: Array) -> None:
    """Finish the fitness that `score` began, with the terms that are Python code."""
    stride, every = max(_BITS_AT_ONCE // terms.length, 1), tuple(range(terms.length))
    for start in range(0, len(fitness), stride):
        bits = unpack(strings[:, start : start + stride], terms.length)
        for loci, evaluate, weight in terms.functions:
            fitness[start : start + stride] += evaluate(bits if loci == every else bits[:, loci]) * float(weight)
    fitness /= terms.denominator


class Scorer:
    """A landscape's fitness on packed strings, for Python to call. It agrees with `Terms.evaluate` to the last bit."""

    def __init__(self, terms: Terms) -> None:
        self._terms, self._program, self._indices = terms, assemble([terms]), scratch_indices()

    def __call__(self, strings: Array) -> Array:
        fitness = np.full(strings.shape[1], self._program.offsets[0])
        if len(self._program.terms) or not self._terms.functions:
            kernel(score_all)(self._program, np.ascontiguousarray(strings), self._indices, fitness)
        if self._terms.functions:
            add_functions(self._terms, strings, fitness)
        return fitness
