"""A model card in a few lines, for a terminal or a notebook."""

import html

from ..results import Card, Metrics

_MOST_NAMES = 8


def as_text(card: Card) -> str:
    lines = [_title(card), *(f"  {label:<10}{text}" for label, text in _facts(card))]
    # Names come from users' files, and must not move the terminal's cursor.
    return "\n".join("".join(c if c.isprintable() else "�" for c in line) for line in lines)


def as_html(card: Card) -> str:
    cell = 'style="text-align: left"'
    rows = "".join(
        f"<tr><th {cell}>{label}</th><td {cell}>{html.escape(text)}</td></tr>" for label, text in _facts(card)
    )
    return f"<table><caption {cell}>{html.escape(_title(card))}</caption>{rows}</table>"


def _title(card: Card) -> str:
    return f"Model of {card['target']}, fitted on {card['n_rows']:,} rows"


def _facts(card: Card) -> list[tuple[str, str]]:
    settings = [str(value) if name == "kind" else f"{name} {value}" for name, value in card["feature_map"].items()
                if not isinstance(value, list | dict) and value is not False]  # fmt: skip
    settings += ["log target"] * (card["target_transform"] == "log") + [f"{card['n_weights']:,} weights"]
    facts = [
        ("map", ", ".join(settings)),
        ("held out", _errors(card["held_out"])),
        ("training", _errors(card["train"])),
        ("features", _some([f"{name} {share:.0%}" for name, share in card["importance"].items()])),
        ("ignored", _some([column["name"] for column in card["ignored"]])),
        *(("excluded", f"{rows['count']:,} rows: {rows['reason']}") for rows in card["excluded"]),
        *(("warning", notice["message"]) for notice in card["warnings"]),
    ]
    return [(label, text) for label, text in facts if text]


def _errors(metrics: Metrics) -> str:
    figures = [
        ("median error {:.1%}", metrics["mdape"]),
        ("RMSE {:,.0f}" if (metrics["rmse"] or 0) >= 1000 else "RMSE {:.4g}", metrics["rmse"]),
        ("R² {:.3f}", metrics["r2"]),
    ]
    return ", ".join(form.format(figure) for form, figure in figures if figure is not None)


def _some(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMES]) + (
        f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    )
