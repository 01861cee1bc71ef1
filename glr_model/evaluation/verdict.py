"""Whether a ratio study meets the International Association of Assessing Officers' ranges for homes."""

from typing import Any, cast

from .results import Interval, Standing, Verdict

EDITION = "IAAO Standard on Ratio Studies (2013), with the VEI of its 2025 exposure draft"
# MKI has no range here: ordering by price makes it fall below 1 for a fair roll too.
STANDARD = {
    "median_ratio": (0.90, 1.10),
    "cod": (5.0, 15.0),
    "prd": (0.98, 1.03),
    "prb": (-0.05, 0.05),
    "vei": (-10.0, 10.0),
}
LABELS = {"median_ratio": "Median ratio", "cod": "COD", "prd": "PRD", "prb": "PRB", "vei": "VEI", "mki": "MKI"}


def verdict(trimmed: dict[str, Any]) -> Verdict:
    """A figure fails only when its whole interval is outside the range, so that luck alone seldom fails a roll."""
    standings = {name: _standing(trimmed["intervals"][name], *span) for name, span in STANDARD.items()}
    faults, doubts, cautions = [], [], []
    for name, (low, high) in STANDARD.items():
        if (value := trimmed[name]) is None or standings[name] is None:
            continue
        stated = f"{LABELS[name]} {value:.4g}"
        if name == "cod" and value < low:
            cautions.append(f"{stated} is under {low:g}: check that the values were not set from these very prices.")
        elif standings[name] != "within":
            faults.append(f"{stated} is {standings[name]} the range {low:g} to {high:g}")
        elif not low <= value <= high:
            doubts.append(stated)
    if doubts:
        cautions.append(f"Outside the range, but by no more than luck allows: {', '.join(doubts)}.")
    meets: bool | None
    if faults:
        meets, summary = False, f"Outside the IAAO's residential ranges: {'; '.join(faults)}."
    elif any(standing is None for name, standing in standings.items() if name != "vei"):
        meets, summary = None, "A verdict needs five or more different sales, with prices and estimates above zero."
    else:
        meets, summary = True, "Meets the IAAO's residential ranges."
    return cast(Verdict, {**standings, "meets_standard": meets, "summary": " ".join([summary, *cautions])})


def _standing(interval: Interval, low: float, high: float) -> Standing | None:
    if interval["low"] is None or interval["high"] is None:
        return None
    return "below" if interval["high"] < low else "above" if interval["low"] > high else "within"
