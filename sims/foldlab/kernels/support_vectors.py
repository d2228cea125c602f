"""The support vector classifier with a radial kernel, by sequential minimal optimisation.

A row's weight is its dual variable with the sign of its class, and its residual is that sign minus its decision value
without the intercept. Each step moves weight from a row with a low residual to one with a high one. Lanes run along
the rows of one dataset.
"""

import numpy as np

from foldlab.arrays import Floats
from foldlab.kernels import filling_kernel, helper, lanes
from foldlab.kernels.algebra import dot, exp
from foldlab.kernels.lanes import (
    WIDTH,
    Lanes,
    if_above,
    in_every_lane,
    lanes_from,
    lanes_of,
    larger,
    largest_lane,
    smallest_lane,
    sum_of_lanes,
)
from foldlab.validation.fits import Layout

SETTLED = 1e-5  # the gap between residuals that may remain; scikit-learn leaves 1e-3
AT_BOUND = 1e-9  # as a share of C
MOST_STEPS = 10_000_000
PLAIN_STEPS = 8  # for each row; harder problems then choose their pairs with more care

# The vectors that the solver works in, each with a number for every row
RESIDUALS, RISE_BARS, FALL_BARS, SIGNS, WEIGHTS, COUNTS = range(6)


def solve(
    table: Floats, x: Floats, y: Floats, fits: Layout, costs: Floats, gammas: Floats, returns_model: bool
) -> Floats:
    """The members' decision values by (candidate, member, replicate).

    `table` holds squared distances by (replicate, row, tile, lane), or if there are no `gammas`, the kernel's values.
    Costs and gammas come by (candidate, replicate), and a gamma of 0 stands for scikit-learn's "scale".
    With `returns_model`, the result is its one fit's weight for each row, then the intercept and the gamma.
    """
    replicates, n, tiles, _ = table.shape
    found = np.empty((len(costs), n + 2 if returns_model else fits.scored.shape[1], replicates))
    moments = np.stack([x.sum(axis=2), np.square(x).sum(axis=2)]) if not gammas.all() else np.zeros((2, replicates, n))
    work, vectors = lanes.empty(n, tiles), lanes.empty(6, tiles)
    by_row = vectors.reshape(6, -1)  # the same memory, without the tiles
    _solve_each(table, moments, x.shape[2], y, fits, costs, gammas, returns_model, work, vectors, by_row, found)
    return found


@filling_kernel
def radial(distances: Floats, gamma: float, similarities: Floats) -> None:
    """The kernel's values, for arrays by (tile, lane)."""
    for tile in range(len(distances)):
        lanes_of(similarities)[tile] = exp(lanes_of(distances)[tile] * -gamma)


@filling_kernel
def decide(distances: Floats, weights: Floats, gammas: Floats, work: Floats, values: Floats) -> None:
    """Fill `values` by (replicate, candidate, query), without the intercept. The weights come in tiles."""
    distances, weights, similarities = lanes_of(distances), lanes_of(weights), lanes_of(work)
    for r in range(len(distances)):
        for query in range(distances.shape[1]):
            for candidate in range(weights.shape[1]):
                if candidate == 0 or gammas[r, candidate] != gammas[r, candidate - 1]:
                    for tile in range(len(similarities)):
                        similarities[tile] = exp(distances[r, query, tile] * -gammas[r, candidate])
                values[r, candidate, query] = sum_of_lanes(dot(similarities, weights[r, candidate], len(similarities)))


@filling_kernel
def _solve_each(
    table: Floats,
    moments: Floats,
    features: int,
    y: Floats,
    fits: Layout,
    costs: Floats,
    gammas: Floats,
    returns_model: bool,
    work: Floats,
    vectors: Floats,
    by_row: Floats,
    found: Floats,
) -> None:
    replicates, n = y.shape
    residuals, signs, weights, counts = by_row[RESIDUALS], by_row[SIGNS], by_row[WEIGHTS], by_row[COUNTS]
    for r in range(replicates):
        for row in range(len(signs)):
            signs[row] = 2 * y[r, row] - 1 if row < n else 0.0
            weights[row], counts[row] = signs[row], fits.counts[r, row] if row < n else 0
        similarities, gamma = work if len(gammas) else table[r], -1.0
        for fit in range(len(fits.starts) - 1):  # each starts from the one before
            members = range(fits.starts[fit], fits.starts[fit + 1])
            for member in members:
                counts[fits.scored[r, member]] -= fits.held_out
            for candidate in range(len(costs)):
                if len(gammas):
                    wanted = gammas[candidate, r] or _gamma_by_scale(moments[0, r], moments[1, r], counts, features)
                    for row in range(n if wanted != gamma else 0):
                        for tile in range(work.shape[1]):
                            lanes_of(work)[row, tile] = exp(lanes_of(table)[r, row, tile] * -wanted)
                    gamma = wanted
                _make_feasible(weights, signs, counts, costs[candidate, r], costs[candidate - 1, r])
                intercept = _optimise(similarities, costs[candidate, r], vectors, by_row)
                if returns_model:
                    for row in range(n):
                        found[candidate, row, r] = weights[row]
                    found[candidate, n, r], found[candidate, n + 1, r] = intercept, gamma
                for member in range(members.start, 0 if returns_model else members.stop):
                    row = fits.scored[r, member]
                    found[candidate, member, r] = signs[row] - residuals[row] + intercept
            for member in members:
                counts[fits.scored[r, member]] += fits.held_out


@helper
def _gamma_by_scale(sums: Floats, squares: Floats, counts: Floats, features: int) -> float:
    """One over the number of features times the variance of all training cells."""
    cells = total = total_square = 0.0
    for row in range(len(sums)):
        cells += counts[row] * features
        total, total_square = total + counts[row] * sums[row], total_square + counts[row] * squares[row]
    variance = total_square / cells - (total / cells) * (total / cells)
    return 1 / (features * variance) if variance > 0 else 1.0


@helper
def _make_feasible(weights: Floats, signs: Floats, counts: Floats, cost: float, last_cost: float) -> None:
    """Turn the last weights into a start. Where the cost bounds them they follow it, and they must sum to zero."""
    is_bounded = False
    for row in range(len(weights)):
        is_bounded |= abs(weights[row]) >= last_cost * (1 - AT_BOUND)
    stretch, positive, negative = cost / last_cost if is_bounded else 1.0, 0.0, 0.0
    for row in range(len(weights)):
        weights[row] = signs[row] * min(abs(weights[row]) * stretch, cost * counts[row])
        positive, negative = positive + max(weights[row], 0.0), negative + max(-weights[row], 0.0)
    for row in range(len(weights)):
        if weights[row]:
            weights[row] *= min(1.0, negative / positive if signs[row] > 0 else positive / negative)


@helper
def _optimise(similarities: Floats, cost: float, vectors: Floats, by_row: Floats) -> float:
    """Bring the weights and residuals to the optimum, and return the intercept; with one class, that class's sign."""
    kernel, residuals = lanes_of(similarities), by_row[RESIDUALS]
    signs, weights, counts, tiled = by_row[SIGNS], by_row[WEIGHTS], by_row[COUNTS], lanes_of(vectors)
    for row in range(len(signs)):
        residuals[row] = signs[row]
        _bar(row, cost, by_row)
    for row in range(len(kernel)):
        for tile in range(kernel.shape[1] if weights[row] else 0):
            tiled[RESIDUALS, tile] -= kernel[row, tile] * weights[row]
    up = down = 0
    moved = highest = lowest = 0.0
    for step in range(MOST_STEPS):
        top = bottom = top_row = bottom_row = in_every_lane(-np.inf)
        rows = lanes_from(0.0)
        for tile in range(kernel.shape[1]):
            residual = tiled[RESIDUALS, tile] = tiled[RESIDUALS, tile] - (kernel[up, tile] - kernel[down, tile]) * moved
            rising, falling = residual + tiled[RISE_BARS, tile], tiled[FALL_BARS, tile] - residual
            top_row, top = if_above(rising, top, rows, top_row), larger(rising, top)
            bottom_row, bottom = if_above(falling, bottom, rows, bottom_row), larger(falling, bottom)
            rows += WIDTH
        highest, lowest = largest_lane(top), -largest_lane(bottom)
        if not highest - lowest > SETTLED * min(cost, 1.0):
            break
        up, down = _row_of(top, highest, top_row), _row_of(bottom, -lowest, bottom_row)
        if step > PLAIN_STEPS * len(kernel):
            down = _best_partner(kernel[up], highest, tiled[RESIDUALS], tiled[FALL_BARS])
        room_to_rise = cost * counts[up] * (signs[up] > 0) - weights[up]
        room_to_fall = cost * counts[down] * (signs[down] < 0) + weights[down]
        curvature = max(2 - 2 * similarities[up, down // WIDTH, down % WIDTH], 1e-12)
        moved = min((highest - residuals[down]) / curvature, min(room_to_rise, room_to_fall))
        weights[up], weights[down] = weights[up] + moved, weights[down] - moved
        _bar(up, cost, by_row)
        _bar(down, cost, by_row)
    if highest == -np.inf:
        return -1.0
    return 1.0 if lowest == np.inf else (highest + lowest) / 2


@helper
def _bar(row: int, cost: float, by_row: Floats) -> None:
    """Note with minus infinity if the row's weight cannot rise, and likewise if it cannot fall."""
    sign, weight, bound = by_row[SIGNS, row], by_row[WEIGHTS, row], cost * by_row[COUNTS, row]
    by_row[RISE_BARS, row] = 0.0 if bound * (sign > 0) - weight > AT_BOUND * cost else -np.inf
    by_row[FALL_BARS, row] = 0.0 if bound * (sign < 0) + weight > AT_BOUND * cost else -np.inf


@helper
def _row_of(values: Lanes, largest: float, rows: Lanes) -> int:
    return int(smallest_lane(if_above(largest, values, np.inf, rows)))


@helper
def _best_partner(similarities: Lanes, highest: float, residuals: Lanes, fall_bars: Lanes) -> int:
    """The row with which a step would gain most, after Fan, Chen and Lin."""
    best = best_row = in_every_lane(-np.inf)
    for tile in range(len(residuals)):
        gap = highest - residuals[tile]
        gain = gap * abs(gap) / larger(1.0 - similarities[tile], 1e-12) + fall_bars[tile]
        best_row, best = if_above(gain, best, lanes_from(tile * WIDTH), best_row), larger(gain, best)
    return _row_of(best, largest_lane(best), best_row)
