"""Two simulated classes: normal noise around centres that depend on the class."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import ndtr

from foldlab.arrays import Floats, Ints
from foldlab.models.batch import Batch
from foldlab.models.populations.base import (
    CHANCE,
    Population,
    chance_between,
    correlate,
    standard_normals,
    variance_along,
)
from foldlab.models.rules import Linear, Rule, Trees
from foldlab.validation.metrics import Metric, balanced_error, misclassified, misranked_pairs
from foldlab.validation.splits import rounded_share

LEAST_RISK = 1e-100  # the classes always overlap; a risk that underflowed would lie in the interval [0, 0]
OUTER_RADIUS = 4  # as a multiple of the inner ring's
MAX_EXACT_RING_SHIFT = 5  # wider rings take too many centres


@dataclass(frozen=True)
class TwoClasses(Population):
    d: int
    shift: float
    correlation: float = 0.0
    share: float = 0.5  # of class 1
    stratified: bool = True  # whether a sample has just that share; otherwise each row's class is drawn

    @abstractmethod
    def centres(self) -> Floats:
        """Equally likely centres by (class, centre, feature), for the first features. They are zero in the others."""

    @abstractmethod
    def _move(self, rng: np.random.Generator, x: Floats, y: Ints) -> None:
        """Move noise by (row, feature, replicate) to its class's centres."""

    def shares(self) -> tuple[float, ...]:
        return 1 - self.share, self.share

    def strata(self, n: int) -> Ints:
        positives = rounded_share(n, self.share) if self.stratified else 0
        return np.repeat(np.arange(2, dtype=np.int32), (n - positives, positives))

    def draw(self, rng: np.random.Generator, n: int, replicates: int) -> Batch:
        if self.stratified:
            return self.draw_classes(rng, self.strata(n), replicates)
        if self.share == 0.5:
            y = rng.integers(0, 2, (replicates, n), np.int32)
        else:
            y = (rng.random((replicates, n)) < self.share).astype(np.int32)
        x = np.moveaxis(standard_normals(rng, replicates, n, self.d), 0, 2)
        correlate(rng, x, self.correlation)
        self._move(rng, x, y.T)
        return Batch(x, y.T)

    def draw_classes(self, rng: np.random.Generator, classes: Ints, replicates: int, in_lanes: bool = True) -> Batch:
        if in_lanes:
            x = standard_normals(rng, classes.size, self.d, replicates)
        else:
            x = np.moveaxis(standard_normals(rng, replicates, classes.size, self.d), 0, 2)
        correlate(rng, x, self.correlation)
        self._move(rng, x, classes[:, None])
        return Batch.with_classes(x, classes)

    def fresh_size(self, n: int, wanted: int) -> int:
        """Stratified points come in whole multiples of the smallest sample that has the classes' exact shares."""
        if not self.stratified:
            return wanted
        unit = n // math.gcd(n, rounded_share(n, self.share))
        return unit * max(4, -(-wanted // unit))

    def draw_fresh(self, rng: np.random.Generator, batch: Batch, size: int) -> Batch:
        if not self.stratified:
            return self.draw(rng, size, batch.replicates)
        return self.draw_classes(rng, self.strata(size), batch.replicates, in_lanes=False)

    def common_risk(self, metric: Metric) -> float | None:
        weighs_classes_equally = metric.pooled in (balanced_error, misranked_pairs)
        if self.shift == 0 and (weighs_classes_equally or (metric.loss is misclassified and self.share == 0.5)):
            return CHANCE
        return None

    def knows_risk(self, rule: type[Rule], metric: Metric) -> bool:
        return rule is Linear or (rule is Trees and self.correlation == 0)

    def exact_risk(self, rule: Rule, metric: Metric) -> Floats:
        """Each outcome of each class is one row, whose weight is its chance."""
        if isinstance(rule, Trees):
            boxes = rule.boxes()
            predictions, chances = boxes.predictions, self._in_boxes(boxes.low, boxes.high)
        else:
            assert isinstance(rule, Linear)
            if metric.needs_scores:
                return self._misranked(rule).clip(LEAST_RISK)
            negatives, positives = self._margins(rule)
            false_alarms, misses = ndtr(negatives).mean(axis=0), ndtr(-positives).mean(axis=0)
            if metric.loss is misclassified:
                return np.maximum((1 - self.share) * false_alarms + self.share * misses, LEAST_RISK)
            predictions = np.array([[0], [1]])
            chances = np.array([[1 - false_alarms, false_alarms], [misses, 1 - misses]])  # by (class, prediction)
        y = np.repeat([0, 1], len(predictions))[:, None]
        weights = np.concatenate([(1 - self.share) * chances[0], self.share * chances[1]])
        return metric.risk(y, np.concatenate([predictions, predictions]), weights).clip(LEAST_RISK)

    def _margins(self, rule: Linear) -> Floats:
        """The rule's value at each centre in units of its noise, by (class, centre, replicate)."""
        centres = self.centres()
        values = np.einsum("ckf,fr->ckr", centres, rule.weights[: centres.shape[2]]) + rule.intercept
        # Tiny terms keep a rule without weights defined: it then picks by its intercept, and class 0 if that is zero.
        return (values - 1e-200) / (np.sqrt(variance_along(rule.weights, self.correlation)) + 1e-250)

    def _misranked(self, rule: Linear) -> Floats:
        negatives, positives = self._margins(rule)
        return np.asarray(np.mean([ndtr((centre - positives) / math.sqrt(2)) for centre in negatives], axis=(0, 1)))

    def _in_boxes(self, low: Floats, high: Floats) -> Floats:
        """The chance of each box, by (class, box, replicate). The features are independent around a centre."""
        centres = self.centres()
        moved = centres.shape[2]
        in_noise = chance_between(low[..., moved:], high[..., moved:]).prod(axis=-1)
        offsets = centres[:, :, None, None]
        in_signal = chance_between(low[..., :moved] - offsets, high[..., :moved] - offsets).prod(axis=-1)
        return np.asarray(in_noise * in_signal.mean(axis=1))


@dataclass(frozen=True)
class TwoGaussians(TwoClasses):
    """Unit-variance Gaussians at -shift and +shift, along the diagonal of the first `signal_features`."""

    signal_features: int = 1

    def centres(self) -> Floats:
        return np.full((2, 1, self.signal_features), self._step()) * np.array([-1, 1])[:, None, None]

    def _move(self, rng: np.random.Generator, x: Floats, y: Ints) -> None:
        if self.shift:
            steps = (self._step() * (2.0 * y - 1))[:, None]
            x[:, : self.signal_features] += steps.repeat(self.signal_features, axis=1)  # faster than broadcasting

    def _step(self) -> float:
        return self.shift / math.sqrt(self.signal_features)


@dataclass(frozen=True)
class Rings(TwoClasses):
    """In the first two features, class 0 lies around a circle of radius `shift` and class 1 around a wider one."""

    def centres(self) -> Floats:
        """So many equally spaced angles average a normal chance around the circle to twelve digits."""
        angles = np.linspace(0, 2 * np.pi, 16 + math.ceil(8 * OUTER_RADIUS * self.shift), endpoint=False)
        return self._radii(np.arange(2))[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])

    def knows_risk(self, rule: type[Rule], metric: Metric) -> bool:
        return super().knows_risk(rule, metric) and self.shift <= MAX_EXACT_RING_SHIFT

    def _move(self, rng: np.random.Generator, x: Floats, y: Ints) -> None:
        across, up = standard_normals(rng, 2, len(x), x.shape[2])  # a normal pair points in a uniform direction
        scale = self._radii(y) / np.sqrt(across * across + up * up)
        x[:, 0] += scale * across
        x[:, 1] += scale * up

    def _radii(self, y: np.ndarray) -> Floats:
        return np.asarray(self.shift * (1.0 + (OUTER_RADIUS - 1) * y))
