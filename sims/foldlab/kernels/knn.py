"""Nearest neighbours' predictions, read off each point's ordered neighbours.

`neighbour_values` serves any fits, any k and any target. `count_votes` is several times faster for the commonest
case: two classes, odd k, and splits whose folds do not overlap.
"""

import numpy as np
from numpy.typing import NDArray

from foldlab.arrays import Floats, Indices, Ints
from foldlab.kernels import kernel
from foldlab.kernels.neighbours import Keys
from foldlab.validation.fits import Layout

WORD = 32  # bits in the integers that the votes are kept in
LANES = 16  # queries are padded to a multiple of this, since a loop's remainder is slow
STRIDE = 8  # neighbours counted while a query's tallies stay in registers


@kernel
def neighbour_values(
    keys: Keys,
    reach: int,
    row_mask: np.uint64,
    first: tuple[int, int],
    y: Floats,
    fits: Layout,
    ks: Indices,
    classes: int,
    values: Floats,
) -> bool:
    """Fill `values` by (k, member, replicate) for the replicates and the rows that `keys` holds, from `first` on.

    A value is the neighbours' mean target or, with `classes`, their commonest class. The ks ascend.
    Return false if more than the first `reach` neighbours are needed.
    """
    tallies = np.zeros(classes, np.intp)
    for piece in range(len(keys)):
        r = first[0] + piece
        counts = fits.counts[r].copy()
        for fit in range(fits.starts.size - 1):
            members = range(fits.starts[fit], fits.starts[fit + 1])
            if fits.held_out:
                for member in members:
                    counts[fits.scored[r, member]] -= 1
            for member in members:
                query = fits.scored[r, member] - first[1]
                if not 0 <= query < keys.shape[1]:
                    continue
                place, voters, total, row, unused = 0, 0, 0.0, np.uint64(0), 0
                for label in range(classes):
                    tallies[label] = 0
                for candidate in range(ks.size):
                    while voters < ks[candidate]:
                        if not unused:  # a row that trains twice votes twice
                            if place == reach:
                                return False
                            row = keys[piece, query, place] & row_mask
                            place, unused = place + 1, counts[row]
                        votes = min(unused, ks[candidate] - voters)
                        voters, unused, total = voters + votes, unused - votes, total + votes * y[r, row]
                        if classes:
                            tallies[int(y[r, row])] += votes
                    values[candidate, member, r] = tallies.argmax() if classes else total / voters
            if fits.held_out:
                for member in members:
                    counts[fits.scored[r, member]] += 1
    return True


@kernel
def label_rows(labels: Ints, split: int, scored: Ints, starts: Indices, pool: Ints) -> None:
    """Write one set of fits into `labels`, by (replicate, split, row). `scored` and `pool` may be shared."""
    for r in range(len(labels)):
        own, rows = labels[r, split], scored[r % len(scored)]
        for row in pool[r % len(pool)]:
            own[np.uint64(row)] = -1
        for fit in range(starts.size - 1):
            for member in range(starts[fit], starts[fit + 1]):
                own[np.uint64(rows[np.uint64(member)])] = fit


@kernel
def unpack_votes(words: Ints, bits: Indices) -> NDArray[np.bool_]:
    """From words by (word, member, replicate) to these bits of them, by (bit, member, replicate)."""
    wins = np.empty((bits.size, words.shape[1], words.shape[2]), np.bool_)
    for candidate in range(bits.size):
        source, target = words[bits[candidate] // WORD].ravel(), wins[candidate].ravel()
        mask = np.int32(np.int64(1) << (bits[candidate] % WORD))
        for i in range(target.size):
            target[i] = np.int32(source[i] & mask) != 0
    return wins


@kernel
def count_votes(
    keys: Keys, reach: int, row_mask: np.uint64, y: Ints, labels: Ints, folds: int, own: Ints, candidates: int
) -> tuple[Ints, bool]:
    """Words by (split, word, replicate, query), whose bit c says that class 1 wins among 2c + 1 neighbours.

    The voters' `labels` and the queries' `own` come by (replicate, split, row). A query with a negative label is
    skipped, and the voters with its label or with -2 (unused) abstain. The second result is false if some vote
    needs more than the first `reach` neighbours.
    """
    replicates, splits, queries = own.shape
    words = np.empty((splits, -(-candidates // WORD), replicates, queries), np.int32)
    # A row's class and its labels in a group of splits share a word, so that one look-up fetches them all.
    width = 1
    while 1 << width < folds + 2:
        width += 1
    group = (WORD - 2) // width
    packed = np.empty(y.shape[1], np.int32)
    for r in range(replicates):
        for first_split in range(0, splits, group):
            members = min(group, splits - first_split)
            for row in range(packed.size):
                packed[row] = y[r, row]
            for s in range(members):
                for row in range(packed.size):
                    packed[row] |= (labels[r, first_split + s, row] + 2) << (1 + s * width)
            fold_of = own[r, first_split : first_split + members]
            for first in range(0, candidates, WORD):
                wanted = min(WORD, candidates - first)
                won, decided = _won_votes(keys[r], reach, row_mask, packed, width, fold_of, first, wanted)
                if not decided:
                    return words, False
                for s in range(members):
                    for query in range(queries):
                        words[first_split + s, first // WORD, r, query] = won[s, query]
    return words, True


@kernel
def _won_votes(
    keys: Keys,
    reach: int,
    row_mask: np.uint64,
    packed: Ints,
    width: int,
    fold_of: Ints,
    first: int,
    wanted: int,
) -> tuple[Ints, bool]:
    """By (split, query), a word whose bit c is set if class 1 wins candidate `first + c`; and if all are decided.

    Among 2c + 1 neighbours, the winner is the first class to reach c + 1 votes.
    All queries walk outwards together; the casts keep the vector lanes 32 bits wide.
    """
    splits, queries = fold_of.shape
    lanes = -(-queries // LANES) * LANES
    neighbours, won = np.zeros((STRIDE, lanes), np.int32), np.zeros((splits, lanes), np.int32)
    zeros, ones = np.full((splits, lanes), wanted, np.int32), np.full((splits, lanes), wanted, np.int32)
    own_labels, is_decided = np.zeros((splits, lanes), np.int32), np.zeros(splits, np.bool_)
    for s in range(splits):
        for query in range(queries):
            zeros[s, query] = ones[s, query] = -first if fold_of[s, query] >= 0 else wanted
            own_labels[s, query] = (fold_of[s, query] + 2) << (1 + s * width)
    for place in range(0, reach, STRIDE):
        if place + STRIDE <= reach:
            for query in range(queries):
                for step in range(STRIDE):
                    neighbours[step, query] = packed[keys[query, np.uint64(place + step)] & row_mask]
        else:  # the last few, and then rows that do not vote
            for query in range(queries):
                for step in range(STRIDE):
                    row = keys[query, min(place + step, reach - 1)] & row_mask
                    neighbours[step, query] = packed[row] if place + step < reach else 0
        for s in range(splits):
            if is_decided[s]:
                continue
            field, undecided = np.int32(((1 << width) - 1) << (1 + s * width)), np.int32(0)
            for query in range(lanes):
                own = own_labels[s, query]
                for_zero, for_one, bits = zeros[s, query], ones[s, query], won[s, query]
                for step in range(STRIDE):
                    label = np.int32(neighbours[step, query] & field)
                    votes = (label != 0) & (label != own)
                    is_one = votes & (neighbours[step, query] & 1 != 0)
                    leads = is_one & (for_one >= for_zero) & (np.uint32(for_one) < WORD)
                    bits = np.int32(bits | np.int32(leads) << (for_one & (WORD - 1)))
                    for_one = np.int32(for_one + is_one)
                    for_zero = np.int32(for_zero + (votes ^ is_one))
                zeros[s, query], ones[s, query], won[s, query] = for_zero, for_one, bits
                undecided = np.int32(undecided | (max(for_zero, for_one) < np.int32(wanted)))
            is_decided[s] = not undecided
        if is_decided.all():
            return won, True
    return won, False
