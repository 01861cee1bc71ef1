"""A map with no training error, or a smooth one with some: which is better?

uv run python docs/lecture.py [picture.png]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import glr_model

NOISE = 30  # the standard deviation of a price about η, in thousands
FEW, MANY = 12, 120  # sales
MARKETS = 21
# A has as many weights as there are sales, so it passes through every one.
DEGREES = {"A": FEW - 1, "B": 3}


def eta(sqft):
    """E[price | sqft], in thousands: the best that any model could do."""
    return 150 + 0.05 * sqft + 180 / (1 + np.exp((2200 - sqft) / 300))


def simulate(count, seed):
    random = np.random.default_rng(seed)
    # One sale in each of `count` equal stretches, so that even a few cover the range.
    sqft = 800 + 3000 * (np.arange(count) + random.random(count)) / count
    return {"sqft": sqft, "price": eta(sqft) + random.normal(0, NOISE, count), "eta": eta(sqft)}


def polynomial(degree):
    return {"kind": "polynomial", "degree": degree}


def contest(seed):
    """One market's sales, the two models of them, and new sales from between the smallest and the largest."""
    sales, new = simulate(FEW, seed), simulate(1000, seed + MARKETS)
    between = (sales["sqft"].min() <= new["sqft"]) & (new["sqft"] <= sales["sqft"].max())
    models = {
        name: glr_model.fit(sales, target="price", features=["sqft"], feature_map=polynomial(degree))
        for name, degree in DEGREES.items()
    }
    return sales, models, {name: values[between] for name, values in new.items()}


def two_models(axes):
    """Draws the market in which A's luck is the median."""
    contests = [contest(seed) for seed in range(MARKETS)]
    errors = [
        {name: model.evaluate(new)["metrics"]["mse"] for name, model in models.items()} for _, models, new in contests
    ]
    print(f"B beats A on new sales in {sum(each['B'] < each['A'] for each in errors)} of {MARKETS} markets.")
    typical = np.argsort([each["A"] for each in errors])[MARKETS // 2]
    sales, models, new = contests[typical]
    axes.plot(new["sqft"], new["eta"], "--", color="grey", label="η(x), the truth")
    shown = {}
    for (name, model), colour in zip(models.items(), ("#c2410c", "#1d4ed8"), strict=True):
        shown[name] = {"training": model.card["train"]["mse"], "new": errors[typical][name]}
        print(f"{name}: training error {shown[name]['training']:,.0f}, on new sales {shown[name]['new']:,.0f}")
        axes.plot(new["sqft"], model.predict(new).value, color=colour, label=f"{name}: degree {DEGREES[name]}")
    axes.plot(sales["sqft"], sales["price"], "o", color="black", label=f"{FEW} sales")
    axes.set_ylim(0, 800)
    axes.set(xlabel="square feet", ylabel="price, in thousands", title="No training error, or a smooth curve?")
    return shown


def parts_of_the_error(axes):
    """Averaged over several simulated markets, since any one has luck of its own."""
    degrees = range(1, 16)
    options = {"target": "price", "truth": "eta", "candidates": [polynomial(degree) for degree in degrees]}
    comparisons = [glr_model.compare(simulate(MANY, seed), **options) for seed in range(MARKETS)]
    print(f"With {MANY} sales: {comparisons[0]['reason']}")
    parts = {"held_out_mse": "held-out error", "noise": "noise", "bias2": "bias²", "variance": "variance"}
    for (part, label), colour in zip(parts.items(), ("black", "grey", "#1d4ed8", "#c2410c"), strict=True):
        figures = [[candidate[part] for candidate in each["candidates"]] for each in comparisons]
        axes.plot(degrees, np.mean(figures, axis=0), ".-", color=colour, label=label)
    axes.set(
        xlabel="degree", xticks=degrees[::2], ylabel="mean squared error", title="Error = noise + bias² + variance"
    )


def main(path):
    figure = Figure(figsize=(10, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    errors = two_models(left)
    parts_of_the_error(right)
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    figure.savefig(path, dpi=90)
    print(f"Drew {path}")
    return errors


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "lecture.png")
