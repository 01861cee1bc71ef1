"""An exact search for the cheapest of many points, which looks at few of them.

The points are dealt into about √n compact boxes. Given the least that anything in each box could cost, boxes are
opened from the most promising on, until none of the others could beat what has been found.
"""

from collections.abc import Callable

import numpy as np

from ..frozen import Floats, Integers

_FIRST_OPENED = 8


def deal(points: Floats) -> Integers:
    """Shape (boxes, size): positions among `points`, of shape (axes, n). Spare places hold −1."""
    count = points.shape[1]
    halvings = max(int(np.log2(count / max(np.sqrt(count) / 2, 16))), 0)
    size = -(-count // 2**halvings)
    boxes = np.r_[:count, np.full(size * 2**halvings - count, -1)][None]
    for _ in range(halvings):
        widest = points[:, boxes[:, :: -(-boxes.shape[1] // 200)]].var(axis=2).argmax(axis=0)
        order = np.argpartition(points[widest[:, None], boxes], boxes.shape[1] // 2, axis=1)
        boxes = np.take_along_axis(boxes, order, axis=1).reshape(2 * len(boxes), -1)
    return boxes


def cheapest(
    boxes: Integers, least: Floats, costs_in: Callable[[Integers], Floats], count: int
) -> tuple[Integers, Floats]:
    """Up to `count` points and their costs, in order of cost and then of position. An infinite cost rules one out."""
    order = np.argsort(least)
    # Rounding must not put a box's least cost above that of a point within it.
    least, bar = least[order] * (1 - 1e-12), np.finfo(float).max
    found, costs = np.zeros(0, dtype=np.intp), np.zeros(0)
    opened = 0
    while (end := min(int(least.searchsorted(bar, "right")), 4 * opened + _FIRST_OPENED)) > opened:
        some, opened = order[opened:end], end
        fresh, members = costs_in(some), boxes[some]
        good = (fresh <= bar) & (members >= 0)
        found, costs = np.append(found, members[good]), np.append(costs, fresh[good])
        if len(found) >= count:
            bar = np.partition(costs, count - 1)[count - 1]
            found, costs = found[costs <= bar], costs[costs <= bar]
    best = np.lexsort((found, costs))[:count]
    return found[best], costs[best]
