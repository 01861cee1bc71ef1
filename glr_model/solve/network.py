"""Training a small network of rectified units, in single precision.

The loss is Σ weight · √(1 + residual²): squared for the usual misses, and absolute for wild ones. The hidden layers
take steps of orthogonalised momentum (Muon), which need about half the passes that Adam's do.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..frozen import Integers

Singles = NDArray[np.float32]

_BATCH = 512
_RISES_A_STEP, _COST_OF_A_FALL = 48, 10.0
_MATRIX_RATE, _ADAM_RATE = 0.03, 0.003


class Plan(NamedTuple):
    units: tuple[int, ...]  # in each hidden layer
    steps: int
    decay: float  # of the hidden layers' weights, as a share of each step


class Rises(NamedTuple):
    """Pairs of inputs. From the first to the second, the output should fall by no more than the margin."""

    pairs: Singles  # (2, count, inputs)
    margins: Singles


class Examples(NamedTuple):
    inputs: Singles  # (n, inputs)
    target: Singles
    weight: Singles
    signs: Integers | None = None  # the output never falls as an input of sign 1 rises, nor as one of −1 falls
    rises: Rises | None = None


def train(examples: Examples, rows: Integers, plan: Plan, seed: int) -> tuple[list[Singles], list[Singles]]:
    """Each layer's matrix, (below, units), and offsets, from these `rows`. The last layer is the output."""
    random = np.random.default_rng(seed)
    sizes, steps = [examples.inputs.shape[1], *plan.units, 1], plan.steps
    matrices = [_draw(random, (below, units), below**-0.5) for below, units in pairwise(sizes)]
    matrices[-1] *= 0.1
    offsets = [_draw(random, units, 0.5 * (layer == 0)) for layer, units in enumerate(sizes[1:])]
    bounds = [] if examples.signs is None else _bounds(examples.signs, plan.units)
    parameters = matrices + offsets
    means, squares = [np.zeros_like(each) for each in parameters], [np.zeros_like(each) for each in parameters]
    order = np.concatenate([random.permutation(rows) for _ in range(steps * _BATCH // len(rows) + 1)])
    for step, batch in enumerate(order[: steps * _BATCH].reshape(steps, _BATCH), 1):
        slopes = _slopes(matrices, offsets, examples, batch, step)
        pace = min(20 * step / steps, 1.02 - step / steps)
        for index, (value, slope, mean, square) in enumerate(zip(parameters, slopes, means, squares, strict=True)):
            mean += 0.1 * (slope - mean)
            if index < len(plan.units):
                value *= 1 - pace * _MATRIX_RATE * plan.decay
                value -= pace * _MATRIX_RATE * _orthogonalised(0.9 * mean + 0.1 * slope)
            else:
                square += 0.02 * (slope * slope - square)
                value -= pace * _ADAM_RATE * (1 - 0.98**step) ** 0.5 * mean / (np.sqrt(square) + 1e-8)
        for matrix, (least, most) in zip(matrices, bounds, strict=False):
            np.minimum(np.maximum(matrix, least, out=matrix), most, out=matrix)
    return matrices, offsets


def layers(matrices: list[Singles], offsets: list[Singles], inputs: Singles) -> list[Singles]:
    """The inputs, each layer's units, and the output."""
    found = [inputs]
    for matrix, offset in zip(matrices, offsets, strict=True):
        units = found[-1] @ matrix
        units += offset
        found.append(units if matrix is matrices[-1] else np.maximum(units, 0, out=units))
    return found


def _slopes(
    matrices: list[Singles], offsets: list[Singles], examples: Examples, batch: Integers, step: int
) -> list[Singles]:
    inputs, rises = examples.inputs.take(batch, axis=0), examples.rises
    if rises:
        some = np.arange(step * _RISES_A_STEP, (step + 1) * _RISES_A_STEP) % len(rises.margins)
        inputs = np.concatenate([inputs, *rises.pairs[:, some]])
    *units, output = layers(matrices, offsets, inputs)
    misses = output[:_BATCH, 0] - examples.target[batch]
    pull = examples.weight[batch] * misses / np.sqrt(1 + misses * misses)
    if rises:
        before, after = output[_BATCH:].reshape(2, -1)
        push = np.float32(_COST_OF_A_FALL) * (before - after > rises.margins[some])
        pull = np.concatenate([pull, push, -push])
    pull = pull[:, None] / _BATCH
    of_matrices, of_offsets, ones = [], [], np.ones(len(pull), np.float32)
    for matrix, below in zip(matrices[::-1], units[::-1], strict=True):
        of_matrices.append(below.T @ pull)
        of_offsets.append(ones @ pull)
        if below is not inputs:
            pull = np.dot(pull, matrix.T)
            pull *= below > 0
    return of_matrices[::-1] + of_offsets[::-1]


def _orthogonalised(matrix: Singles) -> Singles:
    """With its singular values brought near 1, by a Newton–Schulz iteration (Jordan's coefficients)."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = np.ascontiguousarray(matrix / (np.linalg.norm(matrix) + 1e-12))
    for _ in range(4):
        square = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * square @ square - 4.775 * square) @ matrix
    return matrix


def _bounds(signs: Integers, sizes: tuple[int, ...]) -> list[tuple[Singles, Singles]]:
    """Each unit rises with the signed inputs, falls with them or ignores them, and its weights must keep it so."""
    sides = [signs, *(np.resize([1, -1, 1, -1, 0], units) for units in sizes), np.ones(1)]
    bounds = []
    for below, above in pairwise(sides):
        free, agreement = (below == 0)[:, None], np.outer(below, above)
        least, most = np.where(free | (agreement < 0), -np.inf, 0), np.where(free | (agreement > 0), np.inf, 0)
        bounds.append((least.astype(np.float32), most.astype(np.float32)))
    return bounds


def _draw(random: np.random.Generator, shape: Any, deviation: float) -> Singles:
    return random.normal(0, deviation, shape).astype(np.float32)
