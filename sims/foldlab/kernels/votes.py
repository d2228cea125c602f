"""Nearest neighbours' votes in the commonest case: two classes, odd k, and folds that do not overlap.

Bit c of the result says whether class 1 wins among 2c + 1 neighbours, which it does if it is first to get c + 1 votes.
All queries walk outwards together. The casts keep the numbers 32 bits wide, so that many fit in one instruction.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from foldlab.arrays import Indices, Ints
from foldlab.kernels import filling_kernel, helper
from foldlab.kernels.lanes import aligned
from foldlab.kernels.neighbours import QUERY_GROUP, Keys
from foldlab.validation.splits import TRAINING_ONLY, UNUSED

WORD = 32
STRIDE = 8  # neighbours counted while a query's tallies stay in registers


class Election:
    """Votes on up to k neighbours. The voters' labels and the queries' come by (split, replicate, row).

    A query with a negative label is skipped, and the voters that are unused or in its fold abstain.
    The result is in `words`, by (split, word, replicate, query), with some spare queries at the end.
    """

    def __init__(self, y: Ints, labels: Ints, folds: int, fold_of_query: Ints, k: int) -> None:
        splits, replicates, queries = fold_of_query.shape
        self._width, self._candidates = folds.bit_length() + 1, k // 2 + 1
        self._at_once = (WORD - 1) // self._width
        groups, padded = -(-splits // self._at_once), -(-queries // QUERY_GROUP) * QUERY_GROUP
        # One look-up fetches a row's class, as the sign, and its labels in a group of splits.
        self._voters = np.repeat(-y[None] << (WORD - 1), groups, axis=0)
        self._asking = aligned((groups, replicates, padded), np.int32)
        self._asking.fill(0)
        _pack(labels, UNUSED, self._width, self._voters)
        _pack(fold_of_query, TRAINING_ONLY, self._width, self._asking)
        self.words = aligned((splits, -(-self._candidates // WORD), replicates, padded), np.int32)

    def count(self, keys: Keys, reach: int, row_mask: np.uint32, replicate_run: slice, query_run: slice) -> bool:
        """Count these replicates and queries. Return false if their first `reach` neighbours are not enough."""
        work = aligned((2 * STRIDE + 4 * self._at_once, -(-keys.shape[1] // QUERY_GROUP) * QUERY_GROUP), np.int32)
        first = replicate_run.start, query_run.start
        for group, word in product(range(len(self._voters)), range(self.words.shape[1])):
            wanted = (1 << min(WORD, self._candidates - word * WORD)) - 1
            words = self.words[group * self._at_once : (group + 1) * self._at_once]
            voters, asking = self._voters[group], self._asking[group]
            if not _count(keys, reach, row_mask, first, voters, asking, self._width, word, wanted, work, words):
                return False
        return True


@filling_kernel
def label_rows(labels: Ints, scored: Ints, starts: Indices, pool: Ints) -> None:
    """Write one set of fits into `labels`, by (replicate, row). `scored` and `pool` may be shared."""
    for r in range(len(labels)):
        of_row, rows = labels[r], scored[r % len(scored)]
        for row in pool[r % len(pool)]:
            of_row[np.uint32(row)] = TRAINING_ONLY
        for fit in range(len(starts) - 1):
            for member in range(starts[fit], starts[fit + 1]):
                of_row[np.uint32(rows[np.uint64(member)])] = fit


def unpack_votes(words: Ints, bits: Indices) -> NDArray[np.bool_]:
    """From words by (word, ...) to these bits of them, by (bit, ...)."""
    wins = np.empty((bits.size, *words.shape[1:]), bool)
    _unpack(words.reshape(len(words), -1), bits, wins.reshape(bits.size, -1))
    return wins


@filling_kernel
def _unpack(words: Ints, bits: Indices, wins: NDArray[np.bool_]) -> None:
    for candidate in range(len(bits)):
        source, mask, won = words[bits[candidate] // WORD], np.int32(1 << bits[candidate] % WORD), wins[candidate]
        for i in range(len(source)):
            won[i] = np.int32(source[i] & mask) != 0


@filling_kernel
def _pack(labels: Ints, absent: int, width: int, packed: Ints) -> None:
    """Give each split a field of `width` bits: the label plus one, under a top bit. Up to `absent`, it stays 0."""
    at_once, top = (WORD - 1) // width, np.int32(1 << (width - 1))
    for split in range(len(labels)):
        shift = np.int32(split % at_once * width)
        for r in range(labels.shape[1]):
            source, target = labels[split, r], packed[split // at_once, r]
            for row in range(len(source)):
                field = np.int32(top + source[row] + 1) if source[row] > np.int32(absent) else np.int32(0)
                target[row] |= np.int32(field << shift)


@filling_kernel
def _count(
    keys: Keys,
    reach: int,
    row_mask: np.uint32,
    first: tuple[int, int],
    voters: Ints,
    asking: Ints,
    width: int,
    word: int,
    wanted: int,
    work: Ints,
    words: Ints,
) -> bool:
    """Fill one word of each split of a group, as far as its `wanted` bits go."""
    splits, queries, top = len(words), work.shape[1], 1 << (width - 1)
    for_zero, for_one, state = work[:STRIDE], work[STRIDE : 2 * STRIDE], work[2 * STRIDE :]
    # By split and query: the bits that each class has not reached, and its votes that belong to earlier words
    zero_lacks, one_lacks, zero_skips, one_skips = state, state[splits:], state[2 * splits :], state[3 * splits :]
    label_bits = 0
    for split in range(splits):
        label_bits |= (top - 1) << (split * width)
    for piece in range(len(keys)):
        r, query_run = first[0] + piece, slice(first[1], first[1] + queries)
        for split in range(splits):
            its_top = np.int32(top << (split * width))
            _start(asking[r][query_run], its_top, zero_lacks[split], one_lacks[split], words[split, word, r][query_run])
            for query in range(queries if word else 0):
                zero_skips[split, query] = one_skips[split, query] = word * WORD
        undecided = (1 << splits) - 1
        for place in range(0, reach, STRIDE):
            _fetch(keys[piece], place, reach, row_mask, voters[r], for_one)
            _keep_voters(asking[r][query_run], np.int32(label_bits), for_zero, for_one)
            for split in range(splits):
                if undecided >> split & 1:
                    its_top, won = np.int32(top << (split * width)), words[split, word, r][query_run]
                    if word:
                        _skip(for_zero, its_top, zero_skips[split])
                        _skip(for_one, its_top, one_skips[split])
                    if not _tally(for_zero, for_one, its_top, zero_lacks[split], one_lacks[split], won) & wanted:
                        undecided ^= 1 << split
            if not undecided:
                break
        if undecided:
            return False
    return True


@helper
def _start(asking: Ints, top: np.int32, zero_lacks: Ints, one_lacks: Ints, won: Ints) -> None:
    for query in range(len(asking)):
        zero_lacks[query] = one_lacks[query] = -np.int32(np.int32(asking[query] & top) != 0)
        won[query] = 0


@helper
def _fetch(keys: Keys, place: int, reach: int, row_mask: np.uint32, voters: Ints, neighbours: Ints) -> None:
    """Each query's next neighbours, by (step, query). Past the reach come rows that no split uses."""
    if place + STRIDE <= reach:
        for query in range(len(keys)):
            for step in range(STRIDE):
                neighbours[step, query] = voters[keys[query, np.uint64(place + step)] & row_mask]
    else:
        for step in range(STRIDE):
            for query in range(len(keys)):
                neighbours[step, query] = voters[keys[query, place + step] & row_mask] if place + step < reach else 0


@helper
def _keep_voters(asking: Ints, label_bits: np.int32, for_zero: Ints, for_one: Ints) -> None:
    """From neighbours in `for_one` to votes: a field's top bit stays if the label differs from the query's."""
    for step in range(len(for_one)):
        for query in range(len(asking)):
            neighbour = for_one[step, query]
            differs = np.int32(np.int32((neighbour ^ asking[query]) & label_bits) + label_bits)  # by a carry
            votes, is_one = np.int32(differs & neighbour), np.int32(neighbour >> np.int32(WORD - 1))
            for_zero[step, query], for_one[step, query] = votes & ~is_one, votes & is_one


@helper
def _skip(votes: Ints, top: np.int32, skips: Ints) -> None:
    for step in range(len(votes)):
        for query in range(len(skips)):
            skipped = np.int32(votes[step, query] & top) if skips[query] else np.int32(0)
            votes[step, query] ^= skipped
            skips[query] -= skipped != 0


@helper
def _tally(for_zero: Ints, for_one: Ints, top: np.int32, zero_lacks: Ints, one_lacks: Ints, words: Ints) -> np.int32:
    """Count one split's next votes. Return the bits that both classes still lack for some query."""
    undecided = np.int32(0)
    for query in range(len(words)):
        zero, one, won = zero_lacks[query], one_lacks[query], words[query]
        for step in range(STRIDE):
            zero = np.int32(zero + zero) if np.int32(for_zero[step, query] & top) else zero
            one = np.int32(one + one) if np.int32(for_one[step, query] & top) else one
            won = np.int32(won | (zero & ~one))
        zero_lacks[query], one_lacks[query], words[query] = zero, one, won
        undecided = np.int32(undecided | (zero & one))
    return undecided
