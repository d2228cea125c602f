"""Nadeau and Bengio's random splits: many small test sets, in all the rows and within random halves."""

import numpy as np

from foldlab.arrays import Ints
from foldlab.validation import splits
from foldlab.validation.fits import Fits, held_out_sets

TEST_SHARE, TEST_SETS, HALVINGS = 0.1, 15, 10


class RandomSplits:
    """Test sets and halves keep the strata in proportion. A class of odd size leaves one row out of the halves."""

    def __init__(self, strata: Ints) -> None:
        by_class = [np.flatnonzero(strata == label) for label in range(strata.max() + 1)]
        self._strata = strata
        self._halves = np.hstack([places[: places.size // 2 * 2].reshape(2, -1) for places in by_class])
        self.test_sizes = [splits.rounded_share(places.size, TEST_SHARE) for places in by_class]
        self.test_rows = sum(self.test_sizes)
        self.training_rows_in_half = int(self._halves.shape[1]) - self.test_rows

    def draw(self, rng: np.random.Generator, replicates: int) -> Fits:
        return held_out_sets(splits.stratified_samples(rng, self._strata, self.test_sizes, TEST_SETS, replicates))

    def draw_in_halves(self, rng: np.random.Generator, replicates: int) -> list[Fits]:
        """For each halving, those of one half and then of the other."""
        orders = splits.stratified_orders(rng, self._strata, HALVINGS, replicates)
        strata = self._strata[self._halves[0]]
        tests = splits.stratified_samples(rng, strata, self.test_sizes, HALVINGS, 2, TEST_SETS, replicates)
        return [
            held_out_sets(tests[halving, half]).within(orders[halving].take(self._halves[half], axis=1))
            for halving, half in np.ndindex(HALVINGS, 2)
        ]
