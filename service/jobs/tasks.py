"""What a worker process can be asked to do. A reply comes back encoded, because it may be large."""

from collections.abc import Callable
from typing import Any

from glr_model.comparison.results import Comparison
from glr_model.progress import Progress

from ..metrics import Served, rows_by_code
from ..replies import to_json
from ..submission import Submission
from ..table_operations import Answer, TableOperations, Trained

Task = Callable[[TableOperations, Submission, Progress], Any]


def train(operations: TableOperations, submission: Submission, progress: Progress) -> Trained:
    return operations.train(*submission.open(operations.limits), progress)


def compare(operations: TableOperations, submission: Submission, progress: Progress) -> Comparison:
    return operations.compare(*submission.open(operations.limits), progress)


def inspect(operations: TableOperations, submission: Submission, progress: Progress) -> bytes:
    return to_json(operations.inspect(*submission.open(operations.limits)))


def evaluate(operations: TableOperations, submission: Submission, progress: Progress) -> bytes:
    return to_json(operations.evaluate(*submission.open(operations.limits)))


def degrees(operations: TableOperations, submission: Submission, progress: Progress) -> bytes:
    return to_json(operations.degrees(*submission.open(operations.limits)))


def report(operations: TableOperations, submission: Submission, progress: Progress) -> bytes:
    return operations.report(**submission.options or {}).content


def read_options(operations: TableOperations, submission: Submission, progress: Progress) -> dict[str, Any]:
    return submission.open(operations.limits)[1]


def predict_json(operations: TableOperations, submission: Submission, progress: Progress) -> tuple[bytes, Served]:
    table, given = submission.open(operations.limits)
    return encoded(operations.predict(table, given), as_columns=type(table) is dict)


def predict_csv(operations: TableOperations, submission: Submission, progress: Progress) -> tuple[bytes, Served]:
    answer = operations.predict(*submission.open(operations.limits))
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
