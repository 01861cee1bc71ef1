"""From the rows that a model is asked about to its typed inputs, or to what is wrong with them."""
