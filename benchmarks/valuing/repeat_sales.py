"""Seattle's price index beside an independent one from repeat sales (Bailey, Muth and Nourse).

uv run python -m benchmarks.valuing.repeat_sales
"""

import numpy as np
import pandas as pd

import glr_model
from benchmarks.accuracy.splits import DATA

# Houses resold sooner were mostly mended in between.
LEAST_DAYS_HELD = 365


def repeat_sales_index(sales: pd.DataFrame, periods: list[str]) -> np.ndarray:
    """Logarithms, by least squares on each resale's change in log price."""
    sales = sales.sort_values("sale_date").assign(log_price=lambda each: np.log(each.sale_price))
    sales["period"] = pd.to_datetime(periods).searchsorted(sales.sale_date, side="right") - 1
    earlier = sales.groupby("pinx")[["sale_date", "period", "log_price"]].shift()
    pairs = (sales.sale_date - earlier.sale_date).dt.days >= LEAST_DAYS_HELD
    indicators = np.eye(len(periods))
    design = indicators[sales.period[pairs]] - indicators[earlier.period[pairs].astype(int)]
    return np.linalg.lstsq(design, (sales.log_price - earlier.log_price)[pairs])[0]


def main() -> None:
    path = DATA / "markets" / "seattle.csv"
    index = glr_model.fit(path, target="sale_price").index()
    ours = np.log(index["index"])
    theirs = repeat_sales_index(pd.read_csv(path, parse_dates=["sale_date"]), index["periods"])
    print(f"{len(ours)} periods; correlation {np.corrcoef(ours, theirs)[0, 1]:.3f}")
    print(f"apart by {np.std(ours - theirs):.1%} (root mean square)")
    year = len(ours) // 7
    for name, logs in (("ours", ours), ("repeat sales", theirs)):
        rise, roughness = np.expm1(logs[-year:].mean() - logs[:year].mean()), np.std(np.diff(logs, 2))
        print(f"{name}: {rise:+.1%} from the first year to the last; second differences of {roughness:.2%}")


if __name__ == "__main__":
    main()
