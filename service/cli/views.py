"""Models, cards and weights as paragraphs and tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from .layout import NO_FIGURE, Grid, amount, figure, print_blocks
from .options import Call
from .terminal import write_json

Reply = Mapping[str, Any]
Blocks = Iterator[str | Grid]

_ROWS_NAMED = 5
METRICS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "mdape": ("Median error", lambda value: figure(value, ".1%")),
    "mape": ("Mean error", lambda value: figure(value, ".1%")),
    "ppe10": ("Within 10%", lambda value: figure(value, ".1%")),
    "coverage": ("In range", lambda value: figure(value, ".1%")),
    "mae": ("MAE", amount),
    "rmse": ("RMSE", amount),
    "rmsle": ("RMSLE", lambda value: figure(value, ".4f")),
    "r2": ("R²", lambda value: figure(value, ".4f")),
}


def show(call: Call, reply: Reply, view: Callable[[Reply], Iterable[str | Grid]]) -> None:
    if call.as_json:
        write_json(reply)
    else:
        print_blocks(view(reply))


def models(reply: Reply) -> Blocks:
    if not reply["models"]:
        yield "The store holds no models. Fit one with `glr fit FILE --target COLUMN`."
    yield Grid(
        ["Model", ">Live", "Versions"],
        [
            [each["model"], each["live"] or NO_FIGURE, each.get("error") or ", ".join(map(str, each["versions"]))]
            for each in reply["models"]
        ],
    )


def inspection(reply: Reply) -> Blocks:
    yield f"A fit would use {reply['n_rows']:,} rows."
    yield "\n".join(_facts(reply))
    yield Grid(["Feature", "Type"], [[feature["name"], _type(feature, reply)] for feature in reply["features"]])
    yield from left_out(reply)


def card(reply: Reply) -> Blocks:
    state = "live" if reply["live"] == reply["version"] else "not live"
    target = f"log {reply['target']}" if reply["target_transform"] == "log" else reply["target"]
    yield (
        f"Model {reply['model']!r}, version {reply['version']} ({state}): {target} from {reply['n_rows']:,} rows. "
        f"Map: {_map_name(reply['feature_map'])}, with {reply['n_weights']:,} weights."
    )
    yield reply["description"] or ""
    yield "\n".join(_facts(reply))
    yield metrics_grid({"Held out": reply["held_out"], "Training": reply["train"]})
    types = {feature["name"]: _type(feature, reply) for feature in reply["features"]}
    types |= {each["name"]: "identifier" for each in reply["ignored"] if each["name"] in reply["importance"]}
    importance = reply["importance"]
    # Coordinates have one importance between them, under a name that is no feature's.
    names = sorted(types | importance, key=lambda name: -importance.get(name, -1))
    yield Grid(
        ["Feature", "Type", ">Importance"],
        [[name, types.get(name, "coordinates"), figure(importance.get(name), ".1%")] for name in names],
    )
    yield from left_out(reply)


def weights(reply: Reply) -> Blocks:
    yield Grid(
        ["Term", ">Weight", ">Standard error"],
        [[each["term"], f"{each['weight']:.10g}", figure(each["std_error"], ".4g")] for each in reply["weights"]],
    )


def metrics_grid(columns: Mapping[str, Reply]) -> Grid:
    return Grid(
        ["", *(f">{heading}" for heading in columns)],
        [[label, *(shown(each[name]) for each in columns.values())] for name, (label, shown) in METRICS.items()],
    )


def _facts(reply: Reply) -> Iterator[str]:
    """Of a card or an inspection."""
    if period := reply.get("period"):
        yield f"Sales: {period['first']} to {period['last']}"
    if stored := reply.get("fitted_at"):
        yield f"Stored: {stored}"
    if appended := reply.get("appended"):
        yield f"Rows appended: {appended['added']:,}. Already held: {appended['repeated']:,}."
    if reply.get("group"):
        yield f"Properties are identified by: {reply['group']}"
    yield from how_read(reply)
    if (suspects := reply.get("suspects")) and suspects["count"]:
        yield f"Suspect sales, kept but distrusted: {suspects['count']:,}. The worst rows: {_some_rows(suspects)}"


def how_read(reply: Reply) -> Iterator[str]:
    """What was decided about a file, where there was anything to decide."""
    if not (read := reply.get("read")):
        return
    if read["encoding"] not in (None, "utf-8"):
        yield f"Encoding: {read['encoding']}"
    if len(read["sheets"]) > 1:
        yield f"Sheet: {read['sheet']}, of {', '.join(read['sheets'])}"
    for each in read["passed_over"][:_ROWS_NAMED]:
        yield f"Passed over line {each['line']}, a {each['kind']}: {each['text']}"
    if len(read["passed_over"]) > _ROWS_NAMED:
        yield "More lines were passed over; --json lists them."


def _map_name(feature_map: Reply) -> str:
    return ", ".join(
        value if name == "kind" else name if value is True else f"{name} {value}"
        for name, value in feature_map.items()
        if value is not None and value is not False and not isinstance(value, list | dict)
    )


def _type(feature: Reply, reply: Reply) -> str:
    return "sale date" if feature["name"] == reply["sale_date"] else feature["type"]


def left_out(reply: Reply) -> Blocks:
    yield Grid(["Ignored column", "Why"], [[each["name"], each["reason"]] for each in reply.get("ignored", [])])
    yield Grid([">Rows left out", "Why", "Which (from 0)"], map(_exclusion, reply["excluded"]))
    yield "\n".join(map(_warning, reply.get("warnings", [])))


def _warning(notice: Reply) -> str:
    count = notice.get("count")
    rows = f" ({count:,} {'row' if count == 1 else 'rows'})" if count else ""
    return f"Warning{rows}: {notice['message']}"


def _exclusion(excluded: Reply) -> list[str]:
    return [f"{excluded['count']:,}", excluded["reason"], _some_rows(excluded)]


def _some_rows(listed: Reply) -> str:
    return ", ".join(map(str, listed["rows"][:_ROWS_NAMED])) + (", …" if listed["count"] > _ROWS_NAMED else "")
