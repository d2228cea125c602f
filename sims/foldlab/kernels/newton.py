"""Logistic regression with a ridge penalty by Newton's method, on the tables of `tiles`. The intercept is free."""

import numpy as np

from foldlab.arrays import Floats
from foldlab.kernels import filling_kernel, helper, lanes
from foldlab.kernels.algebra import CONVERGED, ROWS_AT_ONCE, add_products, dot, exp, factor, substitute
from foldlab.kernels.lanes import Lanes, if_above, in_every_lane, lanes_of, larger, sum_of_lanes

MOST_STEPS = 100


def newton(table: Floats, counts: Floats, penalty: float, start: Floats) -> tuple[Floats, Floats]:
    """Coefficients by (tile, column, lane), as the start is given, and the inverse Hessians there.

    The coefficients are NaN where the rows that count have only one class.
    """
    tiles, n, columns = table.shape[0], table.shape[1], table.shape[2] - 1
    coefficients, inverses = start.copy(), lanes.empty(tiles, columns, columns)
    positives = np.einsum("tnl,tnl->tl", counts, table[:, :, -1])
    coefficients[:, 0][(positives == 0) | (positives == counts.sum(axis=1))] = np.nan
    work = lanes.empty(columns + 3, columns), lanes.empty(2, columns, ROWS_AT_ONCE), lanes.empty(2, n)
    _converge(table, counts, penalty, *work, coefficients, inverses)
    return coefficients, inverses


@filling_kernel
def _converge(
    table: Floats,
    counts: Floats,
    penalty: float,
    system: Floats,
    run: Floats,
    by_row: Floats,
    coefficients: Floats,
    inverses: Floats,
) -> None:
    table, counts, system, run = lanes_of(table), lanes_of(counts), lanes_of(system), lanes_of(run)
    coefficients, inverses, columns = lanes_of(coefficients), lanes_of(inverses), coefficients.shape[1]
    gradient, direction, spare, hessian = system[0], system[1], system[2], system[3:]
    margins, moves = lanes_of(by_row)[0], lanes_of(by_row)[1]
    for tile in range(len(table)):
        weights, running = coefficients[tile], in_every_lane(1.0)
        for _ in range(MOST_STEPS):
            _derivatives(table[tile], counts[tile], penalty, weights, run, margins, gradient, hessian)
            for column in range(columns):
                direction[column] = in_every_lane(0.0)  # as the pivots' scales: any positive one will do
            factor(hessian, columns, direction, spare)
            for column in range(columns):
                direction[column] = gradient[column]
            substitute(hessian, columns, direction)
            length = _safe_length(table[tile], counts[tile], penalty, weights, margins, direction, moves)
            for column in range(columns):
                weights[column] -= length * direction[column]
            running = if_above(dot(direction, gradient, columns), CONVERGED, 1.0, 0.0)
            if not sum_of_lanes(running):
                break
        weights[0] = if_above(running, 0.0, np.nan, weights[0])
        for column in range(columns):
            for other in range(columns):
                inverses[tile, column, other] = in_every_lane(1.0 if other == column else 0.0)
            substitute(hessian, columns, inverses[tile, column])


@helper
def _derivatives(
    table: Lanes,
    counts: Lanes,
    penalty: float,
    weights: Lanes,
    run: Lanes,
    margins: Lanes,
    gradient: Lanes,
    hessian: Lanes,
) -> None:
    """Fill the margins, and the objective's gradient and Hessian."""
    columns, plain, weighted = len(weights), run[0], run[1]
    for column in range(columns):
        gradient[column] = weights[column] * (penalty if column else 0.0)
    for first in range(0, len(table), ROWS_AT_ONCE):
        size = min(ROWS_AT_ONCE, len(table) - first)
        for place in range(size):
            row, count = table[first + place], counts[first + place]
            margins[first + place] = margin = dot(weights, row, columns)
            chance = 1.0 / (1.0 + exp(-margin))
            residual, curvature = count * (chance - row[columns]), count * chance * (1.0 - chance)
            for column in range(columns):
                gradient[column] += residual * row[column]
                plain[column, place], weighted[column, place] = row[column], curvature * row[column]
        add_products(plain, weighted, size, hessian, first > 0)
    for column in range(1, columns):
        hessian[column, column] += penalty


@helper
def _safe_length(
    table: Lanes, counts: Lanes, penalty: float, weights: Lanes, margins: Lanes, direction: Lanes, moves: Lanes
) -> Lanes:
    """Halve a step against the direction until it is short, or the objective still falls at its end."""
    columns, longest = len(weights), in_every_lane(0.0)
    for row in range(len(table)):
        moves[row] = dot(direction, table[row], columns)
        longest = larger(abs(moves[row]), longest)
    along, squared = dot(weights[1:], direction[1:], columns - 1), dot(direction[1:], direction[1:], columns - 1)
    length = in_every_lane(1.0)
    too_long = if_above(longest, 1.0, 1.0, 0.0)  # over a shorter move the curvature changes too little to overshoot
    while sum_of_lanes(too_long):
        fall = penalty * (along - length * squared)
        for row in range(len(table)):
            chance = 1.0 / (1.0 + exp(length * moves[row] - margins[row]))
            fall += counts[row] * (chance - table[row, columns]) * moves[row]
        too_long = if_above(0.0, fall, too_long, 0.0)
        length *= 1.0 - too_long / 2.0
        too_long = if_above(length * longest, 1.0, too_long, 0.0)
    return length
