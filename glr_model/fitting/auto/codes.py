"""Place from codes. Postcodes, tracts and parcel numbers nest by their leading characters: which prefixes tell?

Those that do become levels, and each level is drawn towards its prefix. An identifier has its prefixes for its only
levels, so that the property's own id is never a feature.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...data.features import Feature, name_key
from ...data.sales import Inputs, Training
from ...data.values.levels import ELLIPSIS, Levels, as_code
from ...frozen import Floats, Integers
from ...limits import Limits
from ...options import FitOptions
from ...results import Ignored
from ...solve.factors import Factor
from .additive import Additive
from .groups import backfit, level_groupings
from .recipe import distinct
from .settings import Settings

_ROUGH_ROWS = 3000
_FEWEST_CODES = 12
_LONGEST_PREFIX = 16
_LONGEST_CODE = 32
_MOST_IDENTIFIERS = 6
# In twice the log likelihood. Several lengths are tried, so one may seem to tell by luck.
_EVIDENCE = 10.0
# A request may lack the identifier, so it must be worth asking for: this share of the variance that is left.
_WORTH_ASKING_FOR = 0.15
_STILL_USED = " But its leading characters tell of the place, and are used: send it for a closer estimate."


def with_prefixes(training: Training, options: FitOptions, limits: Limits) -> Training:
    """Coordinates say where a house is better than any code, so with them nothing changes."""
    schema, sales = training.schema, training.sales
    slots = [slot for slot, feature in enumerate(schema.categorical) if len(feature.levels) >= _FEWEST_CODES]
    identifiers = _identifiers(training, options)
    if schema.location_slots or len(sales) < _FEWEST_CODES or not (slots or identifiers):
        return training
    settings = replace(Settings.of(schema, options, limits), log_target=schema.target.low > 0)
    rough = Additive.learn(
        settings, distinct(sales.take(sales.sample(_ROUGH_ROWS, settings.seed)), settings.log_target), rough=True
    )
    residuals = sales.on_scale(settings.log_target).target - rough.dense(sales.inputs)
    residuals = np.clip(residuals, *np.quantile(residuals, [0.005, 0.995]))
    # What is left of a fit without noise is rounding, and tells nothing.
    step = 1e-6 * np.std(rough.sales.target) or 1.0
    narrow, weights = rough.part("categories")
    effects = dict(zip(narrow.slots, narrow.by_feature(weights)(sales.inputs), strict=True)) if narrow else {}

    changed = {}
    for slot in slots:
        feature = schema.categorical[slot]
        changed[feature.name] = _telling(
            feature, feature.levels, sales.inputs.codes[slot], np.rint((residuals + effects.get(slot, 0)) / step)
        )[0]
    features, codes = [changed.get(feature.name, feature) for feature in schema.features], sales.inputs.codes

    factors = [grouping.factor for grouping in level_groupings(schema, sales.inputs)]
    residuals, best = backfit(factors, [None] * len(factors), residuals, sales.weight), _WORTH_ASKING_FOR
    for name in identifiers:
        feature = Feature(name=name, type="category", is_identifier=True)
        labels, inverse = np.unique(
            np.array([text or "" for text in training.labels[name]], f"U{_LONGEST_CODE + 1}"), return_inverse=True
        )
        if _counts_rows(labels.tolist()):
            continue
        found, share = _telling(feature, labels.tolist(), inverse, np.rint(residuals / step))
        if share > best:
            best = share
            coded = np.array([*map(Levels(found).code, labels.tolist())])[inverse]
            features, codes = [*features[: len(schema.features)], found], np.vstack([sales.inputs.codes, coded])
    inputs = Inputs(sales.inputs.numbers, codes, sales.inputs.earlier)
    schema = schema.with_fields(features=features)
    used = [feature.name for feature in features if feature.is_identifier]
    ignored = [
        Ignored(name=each["name"], reason=each["reason"] + _STILL_USED) if each["name"] in used else each
        for each in training.ignored
    ]
    return replace(training, schema=schema, sales=replace(sales, inputs=inputs), ignored=ignored)


def _identifiers(training: Training, options: FitOptions) -> list[str]:
    """Those that may be tried. A `group` is among the labels even where the options keep it out of the model."""
    if training.shards or options.features is not None:
        return []
    unwanted = {*map(name_key, options.ignore)}
    return [name for name in sorted(training.labels) if name_key(name) not in unwanted][:_MOST_IDENTIFIERS]


def _telling(feature: Feature, labels: Sequence[str], codes: Integers, residuals: Floats) -> tuple[Feature, float]:
    """The feature with the prefixes that tell, and the share of the labels' variance that they explain."""
    counts, sums = (np.bincount(codes + 2, each, len(labels) + 2)[2:] for each in (None, residuals))
    width = int(np.max([len(label) for label in labels], initial=0))
    padded = feature.with_fields(code_width=width)
    if width > _LONGEST_CODE:
        return feature, 0.0
    texts = np.array([as_code(label, padded)[:_LONGEST_PREFIX] for label in labels])
    used = (counts > 0) & (texts != "")
    if np.count_nonzero(used) < _FEWEST_CODES:
        return feature, 0.0
    # One value a label: or any prefix would get the credit for its labels' own differences.
    texts, means = texts[used], sums[used] / counts[used]
    means -= means.mean()
    prefixes, groups_before, evidence = [], 1, 0.0
    for length in range(1, min(width, _LONGEST_PREFIX)):
        starts, groups = np.unique(texts.astype(f"U{length}"), return_inverse=True)
        if len(starts) > len(texts) / 2:
            break
        if (
            len(starts) >= 2 * groups_before
            and (fit := Factor(groups, len(starts)).fit(means, np.ones(len(means)))).evidence > _EVIDENCE
        ):
            # A prefix of one or two identifiers would stand for those properties.
            shared = starts[(np.bincount(groups) > 2) & (np.strings.str_len(starts) == length)]
            prefixes += [prefix + ELLIPSIS for prefix in shared.tolist()]
            means, groups_before, evidence = means - fit.effects(), len(starts), evidence + fit.evidence
    found = padded.with_fields(levels=(*feature.levels, *prefixes), prefixes=len(prefixes))
    return found if prefixes else feature, -np.expm1(-evidence / len(means))


def _counts_rows(labels: list[str]) -> bool:
    """Numbers that run 1, 2, 3… tell only how the file was sorted, and it may have been by price."""
    some = labels[:: len(labels) // 1000 + 1]
    numbers = [int(digits) for label in some if (digits := "".join(filter(str.isdecimal, label))[-18:])]
    return len(set(numbers)) > 0.9 * len(some) and max(numbers) - min(numbers) < 4 * len(labels)
