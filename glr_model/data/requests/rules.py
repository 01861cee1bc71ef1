"""What a model asks of the rows that it prices, beyond the types of its features."""

from collections.abc import Collection
from dataclasses import dataclass

from ..features import Feature, Schema, name_key
from ..values.spelling import Spelling

EARLIER_PRICE, EARLIER_DATE = "last_sale_price", "last_sale_date"


@dataclass(frozen=True)
class Rules:
    schema: Schema
    # The training table's other columns, which are no misspelling of anything.
    unused: Collection[str] = ()
    refuses_negatives: bool = False
    # Whether a row may leave features out, and tell of an earlier sale.
    infers_unknowns: bool = False
    # Features whose absence is never an error.
    optional: Collection[str] = ()

    @property
    def expected(self) -> list[str]:
        """The features without which a row is refused or, if the model infers unknowns, may be misspelt."""
        excused = {self.schema.sale_date, *self.optional}
        return [feature.name for feature in self.schema.features if feature.name not in excused]

    @property
    def earlier_sale(self) -> tuple[Feature, ...]:
        """Its price and date, spelled as the model's own; unless the model has another use for their names."""
        schema = self.schema
        taken = {name_key(feature.name) for feature in (schema.target, *schema.features)}
        if not self.infers_unknowns or not taken.isdisjoint([EARLIER_PRICE, EARLIER_DATE]):
            return ()
        slot = schema.sale_date_slot
        spelling = Spelling() if slot is None else schema.numeric[slot].spelling
        price = schema.target.model_copy(update={"name": EARLIER_PRICE})
        return price, Feature(name=EARLIER_DATE, type="date", spelling=spelling)
