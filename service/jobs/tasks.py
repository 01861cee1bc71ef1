"""What a worker process can be asked to do. A reply comes back encoded, because it may be large."""

from collections.abc import Callable
from typing import Any

from glr_model.comparison.results import Comparison
from glr_model.progress import Progress

from ..computing import Answer, Computing, Trained
from ..metrics import Served, rows_by_code
from ..replies import to_json
from ..submission import Submission

Task = Callable[[Computing, Submission, Progress], Any]


def train(computing: Computing, submission: Submission, progress: Progress) -> Trained:
    return computing.train(*submission.open(computing.limits), progress)


def compare(computing: Computing, submission: Submission, progress: Progress) -> Comparison:
    return computing.compare(*submission.open(computing.limits), progress)


def inspect(computing: Computing, submission: Submission, progress: Progress) -> bytes:
    return to_json(computing.inspect(*submission.open(computing.limits)))


def evaluate(computing: Computing, submission: Submission, progress: Progress) -> bytes:
    return to_json(computing.evaluate(*submission.open(computing.limits)))


def read_options(computing: Computing, submission: Submission, progress: Progress) -> dict[str, Any]:
    return submission.open(computing.limits)[1]


def predict_json(computing: Computing, submission: Submission, progress: Progress) -> tuple[bytes, Served]:
    table, given = submission.open(computing.limits)
    return encoded(computing.predict(table, given), as_columns=type(table) is dict)


def predict_csv(computing: Computing, submission: Submission, progress: Progress) -> tuple[bytes, Served]:
    answer = computing.predict(*submission.open(computing.limits))
    return answer.predictions.to_csv(), _served(answer)


def encoded(answer: Answer, *, as_columns: bool) -> tuple[bytes, Served]:
    return to_json(answer.reply(as_columns)), _served(answer)


def encoded_apart(answer: Answer) -> list[tuple[bytes, Served]]:
    """Each row as the reply to a request of its own."""
    reply: Any = answer.reply()
    plain, replies = Served(answer.model, answer.version, 1, {}), []
    for row in reply["predictions"]:
        reply["predictions"] = [row]
        warned = "warnings" in row and {notice["code"]: 1 for notice in row["warnings"]}
        replies.append((to_json(reply), plain._replace(warned_rows=warned) if warned else plain))
    return replies


def _served(answer: Answer) -> Served:
    model, version, predictions = answer
    return Served(model, version, len(predictions), rows_by_code(predictions.flags))
