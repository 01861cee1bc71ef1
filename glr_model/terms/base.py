"""The contract between a term and the code that fits, predicts and stores it."""

from abc import abstractmethod
from collections.abc import Callable

from ..features import Schema
from ..frozen import Floats, Frozen
from ..sales import Inputs

Effect = Callable[[Inputs], Floats]


class Term(Frozen):
    """Some of the columns of h(x), with the state that was learned for them from the training rows.

    A subclass has a `kind: Literal[…]` field, and is listed in `AnyTerm`. Its columns are finite for any
    input, unknown values included, and a row's columns do not depend on the other rows.
    """

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of columns, and so of weights."""

    @property
    def is_additive(self) -> bool:
        """Whether each column depends on one feature only. Saying so lets an explanation do half the work."""
        return False

    @abstractmethod
    def columns(self, inputs: Inputs) -> Floats:
        """Shape (width, n)."""

    @abstractmethod
    def names(self, schema: Schema) -> list[str]:
        """One per column."""

    def effect(self, weights: Floats) -> Effect:
        """The function x ↦ h(x)ᵀw over these columns. Override it to fold the weights into a table."""
        return lambda inputs: weights @ self.columns(inputs)
