"""How long work says how far it has come."""

from collections.abc import Callable

# Told the share of the work that is done, from 0 to 1, and what is being done now.
Progress = Callable[[float, str], None]


def no_progress(share: float, step: str) -> None:
    """The `Progress` of a caller who is not watching."""


def within(progress: Progress, start: float, stop: float) -> Progress:
    """For a step that takes the whole from `start` to `stop`."""
    return lambda share, step: progress(float(start + share * (stop - start)), step)
