"""The page's slower calls, which run in a worker process."""

from glr_model.progress import Progress

from ..computing import Computing
from ..replies import to_json
from ..report import render_report
from ..submission import Submission


def report(computing: Computing, submission: Submission, progress: Progress) -> bytes:
    asked = submission.options or {}
    loaded = computing.find(asked["model"], asked["version"])
    return render_report(loaded.model, loaded.name, loaded.version).encode(errors="replace")


def degrees(computing: Computing, submission: Submission, progress: Progress) -> bytes:
    from glr_model.comparison.degrees import DegreesOptions, degrees

    table, given = submission.open(computing.limits)
    DegreesOptions.parse(given)
    return to_json(degrees(table, limits=computing.limits, **given))
