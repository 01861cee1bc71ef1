"""The fewest correct digits among each NIST set's weights: uv run python -m benchmarks.exactness"""

import numpy as np
from sklearn.linear_model import LinearRegression

import glr_model
from benchmarks.accuracy.splits import DATA
from tests.support import NIST_SETS, correct_digits, read_nist


def ours(columns: dict, options: dict) -> list[float]:
    return [weight["weight"] for weight in glr_model.fit(columns, **options).weights()]


def scikit_learn(columns: dict, options: dict) -> list[float]:
    y, *xs = map(np.array, columns.values())
    powers = np.column_stack([x**power for power in range(1, options["feature_map"]["degree"] + 1) for x in xs])
    fitted = LinearRegression(fit_intercept=options["intercept"]).fit(powers, y)
    return [*[fitted.intercept_] * options["intercept"], *fitted.coef_]


if __name__ == "__main__":
    sets = [read_nist(DATA / "reference" / "nist" / f"{name}.dat") for name in NIST_SETS]
    print(f"| | {' | '.join(NIST_SETS)} |\n{'|---' * (len(sets) + 1)}|")
    for name, fit in (("glr-service", ours), ("scikit-learn", scikit_learn)):
        digits = [
            min(map(correct_digits, fit(columns, options), (value for value, _ in certified)))
            for columns, options, certified in sets
        ]
        print(f"| {name} | {' | '.join(f'{max(0, each):.1f}' for each in digits)} |")
