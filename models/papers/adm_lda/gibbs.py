"""One sweep of the collapsed Gibbs sampler for ADM-LDA (Bagheri, Saraee and de Jong).

Each word has a topic z and a switch x. With its switch off, a word takes its topic from the
document and is drawn from that topic's words. With it on, the word keeps the topic of the word
before it and is drawn from what follows that word in that topic. Words joined in this way are a
phrase. With every switch off, this is LDA.

The counts have the paper's names. Their last axis is the topic, padded to a multiple of eight.

    q[document]  phrases in the document
    n[word]      times drawn from a topic's words; `totals` sums it over words
    m[pair]      times the pair's second word was drawn as following its first
    p[word, x]   times the switch after the word was off (0) or on (1)
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .simd import LANES, count_below, load, remainders, spread, store

NO_PAIR = -1
Counts = NDArray[np.float32]
at = np.uint64  # An unsigned index spares numba the check for a negative one.


class Chain(NamedTuple):
    """The corpus as one row of words, each word's topic and switch, and the counts of LDA."""

    words: NDArray[np.uint32]
    pairs: NDArray[np.int32]
    """The row of `m` for a word and the one before it, or NO_PAIR if they may not join."""
    starts: NDArray[np.int64]
    """Where each document starts, and where the last one ends."""
    z: NDArray[np.uint32]
    x: NDArray[np.bool_]
    """Has one more switch, always off, after the last word."""
    q: Counts
    n: Counts
    totals: Counts


class Settings(NamedTuple):
    alphas: NDArray[np.float32]
    """Alpha for each topic, and zero for the padding, which is therefore never drawn."""
    beta: np.float32
    delta: np.float32
    tau: np.float32
    longest: int
    """The most words in a phrase."""
    by_lane: NDArray[np.uint32]
    """The topics in the order 0, 8, 16, …, 1, 9, 17, …"""
    scratch: NDArray[np.float32]
    """Three rows to work in."""


# It allocates nothing, so it can do without reference counts (`_nrt`), which are slow.
@njit(cache=True, error_model="numpy", nogil=True, _nrt=False)  # type: ignore[call-overload, untyped-decorator]
def sweep(
    chain: Chain, m: Counts | None, p: Counts | None, settings: Settings, noise: NDArray[np.uint32]
) -> None:
    """Resample, in each document, every phrase's topic and then every switch.

    Without `p` the switches stay off. Without `m`, a joined word keeps its neighbour's topic but is
    drawn from that topic's words. numba compiles each case apart and leaves out what it lacks.
    `noise` has a row of random bits for the words' topics and, with `p`, one for their switches.
    """
    words, pairs, starts, z, x, all_q, n, totals = chain
    alphas, beta, delta, tau, longest, by_lane, scratch = settings
    one, width, alpha, all_alpha = np.float32(1), len(totals), alphas[0], np.float32(0)
    for k in range(width):
        all_alpha += alphas[k]
    all_beta, all_delta = np.float32(len(n)) * beta, np.float32(len(n)) * delta
    # `share` is the part of a topic's weight that all words of a document have in common.
    # `ahead` is what it will be with one more phrase, so that no draw waits for a division.
    share, ahead, running = scratch[0], scratch[1], scratch[2]

    def uniform(row: int, i: int) -> np.float32:
        """Strictly between 0 and 1."""
        return (np.float32(noise[row, at(i)] >> 9) + np.float32(0.5)) * np.float32(2.0**-23)

    def count_head(q: Counts, i: int, topic: np.uint32, change: np.float32) -> None:
        phrases, total = q[topic] + change, totals[topic] + change
        if change > 0 and (p is None or m is not None):  # Else joined words move `totals` too.
            share[topic] = ahead[topic]
        else:
            share[topic] = (phrases + alpha) / (total + all_beta)
        ahead[topic] = (phrases + one + alpha) / (total + one + all_beta)
        q[topic], totals[topic] = phrases, total
        n[words[at(i)], topic] += change
        z[at(i)] = topic

    def count_joined(i: int, topic: np.uint32, change: np.float32) -> None:
        if p is not None:
            p[words[at(i - 1)], 1, topic] += change
        if m is not None:
            m[at(pairs[at(i)]), topic] += change
        else:
            n[words[at(i)], topic] += change
            totals[topic] += change
        z[at(i)] = topic

    def count_phrase(q: Counts, first: int, end: int, topic: np.uint32, change: np.float32) -> None:
        if p is not None:
            for i in range(first + 1, end):
                count_joined(i, topic, change)
        count_head(q, first, topic, change)
        if p is not None:
            p[words[at(end - 1)], 0, topic] += change

    def phrase_end(i: int) -> int:
        end = i + 1
        while p is not None and x[at(end)]:
            end += 1
        return end

    def weigh_joined(first: int, i: int, factors: Counts) -> None:
        """Into `running`: `factors` times each topic's chance of going on to word i."""
        if p is not None:
            before = words[at(i - 1)]
            for k in range(0, width, LANES):
                off, on = load(p, (before, 0, k)), load(p, (before, 1, k))
                if m is not None:
                    seen = load(m, (pairs[at(i)], k)) + spread(delta)
                    out_of = on + spread(all_delta)
                else:
                    seen = load(n, (words[at(i)], k)) + spread(beta)
                    out_of = load(totals, (k,)) + spread(all_beta + np.float32(i - first))
                chance = (on + spread(tau)) * seen / ((off + on + spread(tau + tau)) * out_of)
                store(running, (k,), load(factors, (k,)) * chance)

    def draw_topic(first: int, end: int) -> np.uint32:
        """Equation 4, for a whole phrase: no word of it could change topic alone."""
        factors = share
        for i in range(first + 1, end):
            weigh_joined(first, i, factors)
            factors = running
        sums, head, tail = spread(0), words[at(first)], words[at(end - 1)]
        for k in range(0, width, LANES):
            weight = load(n, (head, k)) + spread(beta)
            if p is not None:
                off = load(p, (tail, 0, k)) + spread(tau)
                weight = weight * off / (off + load(p, (tail, 1, k)) + spread(tau))
            sums = sums + weight * load(factors, (k,))
            store(running, (k,), sums)
        limits, passed = remainders(sums, spread(uniform(0, first))), 0
        for k in range(0, width, LANES):
            passed += count_below(load(running, (k,)), limits)
        return np.uint32(by_lane[at(passed)])

    def draw_switch(q: Counts, i: int, phrases: np.float32) -> np.float32:
        """Equation 5. Returns 1 if the switch went on, -1 if it went off, else 0."""
        topic, before, word = z[at(i)], words[at(i - 1)], words[at(i)]
        change, was_on = np.float32(0), np.float32(x[at(i)])
        was_off = one - was_on  # The present setting is left out of every count.
        if p is not None:
            offs, ons = p[before, 0, topic] - was_off, p[before, 1, topic] - was_on
            apart = (offs + tau) * (q[topic] - was_off + alpha) / (phrases - was_off + all_alpha)
            together = ons + tau
            if m is not None:
                apart *= (n[word, topic] - was_off + beta) / (totals[topic] - was_off + all_beta)
                together *= (m[at(pairs[at(i)]), topic] - was_on + delta) / (ons + all_delta)
            if (uniform(1, i) * (apart + together) < together) != x[at(i)]:
                x[at(i)], change = not x[at(i)], was_off - was_on
                count_joined(i, topic, change)
                count_head(q, i, topic, -change)
                p[before, 0, topic] -= change
        return change

    for document in range(len(starts) - 1):
        start, stop, q = starts[document], starts[document + 1], all_q[document]
        if start == stop:
            continue
        for k in range(0, width, LANES):
            above, below = load(q, (k,)) + load(alphas, (k,)), load(totals, (k,)) + spread(all_beta)
            store(share, (k,), above / below)
            store(ahead, (k,), (above + spread(1)) / (below + spread(1)))

        previous, first, drawn, phrases = start, start, np.uint32(0), np.float32(0)
        while first < stop:
            end = phrase_end(first)
            count_phrase(q, first, end, z[at(first)], -one)
            if first > start:  # Counted this late so that the line above need not wait for it.
                count_phrase(q, previous, first, drawn, one)
            drawn = draw_topic(first, end)
            previous, first, phrases = first, end, phrases + one
        count_phrase(q, previous, stop, drawn, one)

        if p is not None:
            first = start
            for i in range(start + 1, stop):
                may_join = (pairs[at(i)] != NO_PAIR) & (z[at(i)] == z[at(i - 1)])
                if may_join and phrase_end(i) - first <= longest:
                    phrases -= draw_switch(q, i, phrases)
                first = first if x[at(i)] else i
