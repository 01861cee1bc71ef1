"""Kriging the residuals within small, overlapping patches of sales."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.spatial import KDTree

from ...data.features import Schema, name_ranks
from ...data.sales import Sales
from ...frozen import Floats, Integers
from ...terms import Neighbours
from ...terms.neighbours import Likeness, Profiler, gaps
from .additive import Additive
from .centres import whole_centres
from .curves import curves_on
from .descent import descend, sensitivity

_PATCH = 96
_SALES_PER_HUB = 16
_MOST_HUBS = 2500
_MOST_NUMBERS = 10
_MOST_CATEGORIES = 5
# With fewer sales than these, the bumps are already about as fine as the data.
_FEWEST_ON_MAP = 500
_FEWEST_OFF_MAP = 3000
_STEPS = 80
_PATCHES_PER_STEP = 8
# The bumps were fitted to these very sales, and so absorbed much of what neighbours share: the residuals
# understate it.
_UNDERSTATEMENT = 5.0


@dataclass(frozen=True)
class _Patches:
    profiles: Floats  # (sales, traits)
    addresses: Floats  # (axes, sales)
    residuals: Floats
    noises: Floats  # relative
    hubs: Floats
    members: Integers

    @classmethod
    def of(cls, profiler: Profiler, residuals: Sales, seed: int) -> "_Patches":
        profiles, addresses, unknown = profiler(residuals.inputs)
        profiles, addresses, weight = profiles[:, ~unknown], addresses[:, ~unknown], residuals.weight[~unknown]
        hubs = whole_centres(addresses, min(len(weight) // _SALES_PER_HUB, _MOST_HUBS), seed)
        members = KDTree(addresses.T).query(hubs.T, _PATCH)[1]
        return cls(profiles.T.copy(), addresses, residuals.target[~unknown], weight.mean() / weight, hubs, members)


def learn_likeness(schema: Schema, additive: Additive, residuals: Sales, seed: int) -> Likeness | None:
    """From sales whose target is their residual. Its variances are in units of the noise's.

    There are two kernels: one starts out blind to all but place, and the other is for similar houses.
    """
    profiler = _profiler(schema, additive, residuals)
    if not profiler:
        return None
    patches, random = _Patches.of(profiler, residuals, seed), np.random.default_rng(seed)
    scaled = patches.residuals / np.sqrt(np.mean(np.square(patches.residuals) / patches.noises))
    relevances = _first_relevances(profiler, patches)
    start = np.log(np.concatenate([relevances.ravel(), [0.2, 0.2, 0.6]]))

    def patch_gradient(parameters: Floats, rows: Integers) -> Floats:
        relevances, variances, noise = parameters[:-3].reshape(2, -1), parameters[-3:-1], parameters[-1]
        between = gaps(patches.profiles[rows, None], patches.profiles[rows]).reshape(_PATCH**2, -1)
        distances = np.sqrt(relevances @ between.T + 1e-12)
        kernels = variances[:, None] * np.exp(-distances)
        noises = noise * patches.noises[rows]
        by_entry = sensitivity(kernels.sum(axis=0).reshape(_PATCH, _PATCH), noises + 1e-4, scaled[rows])
        kernels *= by_entry.ravel()
        by_relevance = -0.5 * relevances * (kernels / distances @ between)
        return np.concatenate([by_relevance.ravel(), kernels.sum(axis=1), [by_entry.diagonal() @ noises]]) / _PATCH

    def gradient(logarithms: Floats) -> Floats:
        chosen = patches.members[random.integers(len(patches.members), size=_PATCHES_PER_STEP)]
        slope = np.mean([patch_gradient(np.exp(logarithms), rows) for rows in chosen], axis=0)
        return slope + 0.2 * (logarithms - start) / len(scaled)

    learned = np.exp(descend(gradient, start, 0.25, min(_STEPS, len(scaled) // 25)))
    variances = _UNDERSTATEMENT * learned[-3:-1] / (learned[-1] + 1e-4)
    return Likeness(profiler=profiler, relevances=learned[:-3].reshape(2, -1), variances=variances)


def krige(likeness: Likeness, residuals: Sales, seed: int) -> Neighbours:
    patches = _Patches.of(likeness.profiler, residuals, seed)
    pulls = np.empty(patches.members.shape)
    upper = np.triu_indices(_PATCH)
    covariance = np.zeros((_PATCH, _PATCH))
    for pull, rows in zip(pulls, patches.members, strict=True):
        profiles = patches.profiles[rows]
        covariance[upper] = likeness(profiles.take(upper[0], axis=0), profiles.take(upper[1], axis=0))
        pull[:] = lapack.dposv(covariance + np.diag(patches.noises[rows]), patches.residuals[rows])[1]
    members = patches.members.astype(np.int32)
    return Neighbours(likeness=likeness, profiles=patches.profiles, hubs=patches.hubs, members=members, pulls=pulls)


def _profiler(schema: Schema, additive: Additive, sales: Sales) -> Profiler | None:
    """Of the numbers with the largest effects and the categories with the most levels, if neighbours can help."""
    order = np.argsort(-additive.curve_spreads(), kind="stable")[:_MOST_NUMBERS]
    scales = [additive.scales[index] for index in order]
    levels = [len(feature.levels) for feature in schema.categorical]
    slots = np.lexsort((name_ranks(schema.categorical), np.negative(levels)))[:_MOST_CATEGORIES].tolist()
    # A level stands for a place only if its sales fill a good part of a patch.
    key = next((slot for slot in slots if levels[slot] * _PATCH <= 4 * len(sales)), None)
    profiler = Profiler(
        curves=curves_on(scales, log_target=True),
        ranks=np.concatenate([[], *(scale.ranks for scale in scales)]),
        category_slots=np.array(sorted(slots, key=lambda slot: slot != key), dtype=np.intp),
        plane=additive.location.plane if additive.location else None,
        by_level=key is not None,
    )
    _, addresses, unknown = profiler(sales.inputs)
    enough = np.count_nonzero(~unknown) >= (_FEWEST_ON_MAP if profiler.plane else _FEWEST_OFF_MAP)
    return profiler if enough and len(addresses) and np.isfinite(additive.trust.threshold) else None


def _first_relevances(profiler: Profiler, patches: _Patches) -> Floats:
    sizes = [len(profiler.curves.slots), len(profiler.category_slots), 2 if profiler.plane else 0]
    if not profiler.plane:
        return np.repeat([[0.3, 1.0, 0.0], [1.0, 0.2, 0.0]], sizes, axis=1)
    places = patches.profiles[:, -2:][patches.members]
    squared_radius = np.median(places.var(axis=1).sum(axis=1)) + 1e-10
    return np.repeat([[0.05, 0.01, 3 / squared_radius], [1.0, 0.2, 0.3 / squared_radius]], sizes, axis=1)
