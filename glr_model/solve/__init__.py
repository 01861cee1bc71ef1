"""From columns and prices to weights."""
