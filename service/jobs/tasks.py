"""What a worker process can be asked to do. A reply may be large, so it is yielded, encoded, in pieces."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator
from typing import Any

from glr_model.comparison.results import Comparison
from glr_model.progress import Progress

from .. import encoding
from ..metrics import Served, rows_by_code
from ..replies import ARROW, CSV, JSON, to_json
from ..spool import room_for_replies
from ..submission import Submission, is_columns
from ..table_operations import Answer, TableOperations, Trained

Task = Callable[[TableOperations, Submission, Progress], Any]


def train(operations: TableOperations, submission: Submission, progress: Progress) -> Trained:
    return operations.train(*submission.open(operations.limits), progress)


def compare(operations: TableOperations, submission: Submission, progress: Progress) -> Comparison:
    return operations.compare(*submission.open(operations.limits), progress)


def inspect(operations: TableOperations, submission: Submission, progress: Progress) -> Iterator[bytes]:
    yield to_json(operations.inspect(*submission.open(operations.limits)))


def inspect_csv(operations: TableOperations, submission: Submission, progress: Progress) -> Iterator[bytes]:
    yield operations.inspect_csv(*submission.open(operations.limits))


def evaluate(operations: TableOperations, submission: Submission, progress: Progress) -> Iterator[bytes]:
    yield to_json(operations.evaluate(*submission.open(operations.limits)))


def degrees(operations: TableOperations, submission: Submission, progress: Progress) -> Iterator[bytes]:
    yield to_json(operations.degrees(*submission.open(operations.limits)))


def report(operations: TableOperations, submission: Submission, progress: Progress) -> Iterator[bytes]:
    yield operations.report(**submission.options or {}).content


def read_options(operations: TableOperations, submission: Submission, progress: Progress) -> dict[str, Any]:
    return submission.open(operations.limits)[1]


def predict(
    kind: str, most_bytes: int, operations: TableOperations, submission: Submission, progress: Progress
) -> Generator[bytes, None, tuple[Served, dict[str, Any]]]:
    """`kind` is the reply's media type. Returns what was served, and what a JSON reply says of all its rows."""
    table, given = submission.open(operations.limits, to_predict=True)
    blocks: list[Served] = []
    heading: dict[str, Any] = {}

    def answers() -> Iterator[Answer]:
        for answer in operations.predict_in_blocks(table, given):
            blocks.append(_served(answer))
            heading.update(answer.predictions.heading())
            yield answer

    if kind == JSON and is_columns(table):
        yield from encoding.as_json_columns(answers(), room_for_replies(most_bytes))
    else:
        yield from {JSON: encoding.as_json_rows, CSV: encoding.as_csv, ARROW: encoding.as_arrow}[kind](answers())
    warned = sum((Counter(block.warned_rows) for block in blocks), Counter())
    return blocks[0]._replace(rows=sum(block.rows for block in blocks), warned_rows=warned), heading


def encoded(answer: Answer, *, as_columns: bool) -> tuple[bytes, Served]:
    return b"".join([answer.json_opening(), answer.predictions.to_json(as_columns), b"}"]), _served(answer)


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
