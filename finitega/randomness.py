"""Random numbers: one stream for each run, binomial counts, and alias tables."""

import math

import numpy as np

from finitega.intrinsics import LANES, fill, scale
from finitega.linking import stage
from gacore.compilation import formula
from gacore.scalars import Array

# A stream is an array: the generators' state, a reserve of words for single draws, and how many of those are left.
_RESERVE = 4 * LANES
_LEFT = _RESERVE + 32
STREAM_SIZE = _LEFT + 1

THRESHOLD, OUTCOME, ALIAS, LINK, COLUMN = range(5)
"""An alias table is an array with COLUMN words for each outcome, in this order."""


def seed_key(seed: int) -> Array:
    return np.random.SeedSequence(seed).generate_state(3, np.uint64)


@stage
def seed_stream(stream: Array, key: Array, run: int) -> None:
    """Start the stream of one run. It depends on nothing but the key and the run's number."""
    for i in range(3 * LANES):
        # SplitMix64 is one-to-one, so no two lanes of any two runs start alike.
        z = key[i // LANES] + np.uint64(run * LANES + i % LANES) * np.uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> 27)) * np.uint64(0x94D049BB133111EB)
        stream[i] = z ^ (z >> 31)
        stream[3 * LANES + i % LANES] = 1
    for _ in range(3):
        _refill(stream)
    stream[_LEFT] = 0


@formula(inline=True)
def random_word(stream: Array) -> np.uint64:
    if stream[_LEFT] == 0:
        _refill(stream)
    stream[_LEFT] -= np.uint64(1)
    return stream[np.uint64(_RESERVE) + stream[_LEFT]]  # type: ignore[no-any-return]


@stage
def _refill(stream: Array) -> None:
    fill(stream, stream[_RESERVE:], _LEFT - _RESERVE)
    stream[_LEFT] = _LEFT - _RESERVE


@formula
def uniform(stream: Array) -> float:
    """A number strictly between 0 and 1."""
    return (float(random_word(stream) >> 12) + 0.5) * 2.0**-52


@stage
def binomial(stream: Array, trials: int, success: float, failure: float) -> int:
    """A binomial count in constant time. The two chances need only be in proportion, so neither is rounded to 1."""
    if success <= 0 or failure <= 0:
        return trials if success > 0 else 0
    n, p = float(trials), (success if success < failure else failure) / (success + failure)
    count = _by_inversion(stream, n, p) if n * p < 20 else _by_rejection(stream, n, p)
    return count if success < failure else trials - count


@formula(inline=True)
def poisson(stream: Array, mean: float) -> int:
    """A Poisson count, as a binomial one of so many trials that float64 cannot tell the two apart."""
    return binomial(stream, 1 << 62, mean, 2.0**62)


@stage
def _by_inversion(stream: Array, n: float, p: float) -> int:
    odds, none = p / (1 - p), math.exp(n * math.log1p(-p))
    while True:
        left, chance, k = uniform(stream), none, 0
        while left > chance > 0:
            left -= chance
            chance *= odds * (n - k) / (k + 1)
            k += 1
        if chance > 0:  # else rounding has run past the last count
            return k


@stage
def _by_rejection(stream: Array, n: float, p: float) -> int:
    """Hörmann's transformed rejection (BTRS, 1993), with the density ratio arranged not to cancel at huge n."""
    spread, mode = math.sqrt(n * p * (1 - p)), np.floor((n + 1) * p)
    b = 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * p
    while True:
        u, v = uniform(stream) - 0.5, uniform(stream)
        edge = 0.5 - abs(u)
        k = mode + np.floor((2 * a / edge + b) * u + (n * p - mode) + 0.5)
        if 0 <= k <= n:
            if edge >= 0.07 and v <= 0.92 - 4.2 / b:
                return int(k)
            ratio = (
                (n - mode + 0.5) * math.log1p((k - mode) / (n - k + 1))
                - (mode + 0.5) * math.log1p((k - mode) / (mode + 1))
                + (k - mode) * math.log(p / (1 - p) * (n - k + 1) / (k + 1))
                + (_stirling_rest(mode) + _stirling_rest(n - mode) - _stirling_rest(k) - _stirling_rest(n - k))
            )
            if math.log(v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b)) <= ratio:
                return int(k)


@formula
def _stirling_rest(k: float) -> float:
    """log k! − [(k + 1/2) log(k + 1) − (k + 1) + log √(2π)]."""
    if k < 16:
        return math.lgamma(k + 1) - (k + 0.5) * math.log(k + 1) + (k + 1) - 0.5 * math.log(2 * math.pi)
    x = 1 / ((k + 1) * (k + 1))
    return (1 / 12 - (1 / 360 - (1 / 1260 - x / 1680) * x) * x) / (k + 1)


@stage
def multinomial(stream: Array, trials: int, distribution: Array, tails: Array, counts: Array) -> None:
    """Draw `counts`, one binomial at a time. `tails` is scratch space."""
    tail = 0.0
    for k in range(len(distribution) - 1, -1, -1):
        tails[k] = tail
        tail += distribution[k]
    for k in range(len(distribution)):
        counts[k] = binomial(stream, trials, distribution[k], tails[k]) if trials else 0
        trials -= counts[k]


@stage
def hypergeometric(stream: Array, wanted: int, urn: Array, marked: Array, taken: Array) -> None:
    """Add to `taken` the counts in a sample without replacement. It uses up `urn`, and `marked` is scratch space.

    Each item is marked with one chance. If too many are, the sample lies among them, and else it includes them.
    """
    total = 0
    for k in range(len(urn)):
        total += urn[k]
    while wanted:
        count = 0
        for k in range(len(urn)):
            marked[k] = binomial(stream, urn[k], float(wanted), float(total - wanted)) if urn[k] else 0
            count += marked[k]
        fits = count <= wanted
        for k in range(len(urn)):
            taken[k] += marked[k] * fits
            urn[k] = urn[k] - marked[k] if fits else marked[k]
        wanted, total = (wanted - count, total - count) if fits else (wanted, count)


def new_alias_table(outcomes: int) -> Array:
    return np.zeros(COLUMN * outcomes, dtype=np.uint64)


@stage
def build_alias_table(aliases: Array, weights: Array, outcomes: int) -> None:
    """Walker's table for the outcomes that are in `aliases`. It uses up `weights`, and never draws one of zero."""
    total = 0.0
    for k in range(outcomes):
        total += weights[k]
    lights, heavies = 0, outcomes  # two stacks, which grow toward each other
    for k in range(outcomes):
        weights[k] = weights[k] / total * outcomes
        aliases[COLUMN * k + ALIAS] = aliases[COLUMN * k + OUTCOME]
        aliases[COLUMN * lights + LINK] = aliases[COLUMN * (heavies - 1) + LINK] = k
        lights += weights[k] < 1
        heavies -= weights[k] >= 1
    while lights > 0 and heavies < outcomes:
        light, heavy = np.int64(aliases[COLUMN * (lights - 1) + LINK]), np.int64(aliases[COLUMN * heavies + LINK])
        aliases[COLUMN * light + THRESHOLD] = np.uint64(weights[light] * 2.0**64)
        aliases[COLUMN * light + ALIAS] = aliases[COLUMN * heavy + OUTCOME]
        weights[heavy] = (weights[heavy] - 1) + weights[light]
        aliases[COLUMN * (lights - 1) + LINK] = heavy
        lights -= weights[heavy] >= 1
        heavies += weights[heavy] < 1


@formula(inline=True)
def draw(aliases: Array, outcomes: int, word: np.uint64) -> np.uint64:
    """The outcome for a random word. All but never does it depend on the word's low half, which is free for use."""
    column, fraction = scale(word, outcomes)
    first = column * np.uint64(COLUMN)
    return aliases[first + np.uint64(OUTCOME) + np.uint64(fraction >= aliases[first])]  # type: ignore[no-any-return]


@formula(inline=True)
def below(word: np.uint64, count: int) -> np.uint64:
    """A uniform choice among fewer than 2³² things, from a word's low half."""
    return (np.uint64(np.uint32(word)) * np.uint64(np.uint32(count))) >> 32


@formula(inline=True)
def among(word: np.uint64, count: int) -> np.uint64:
    """The same from the whole word, in two narrow products, which vectorise where one wide product does not."""
    return ((word >> 32) * np.uint64(np.uint32(count)) + below(word, count)) >> 32
