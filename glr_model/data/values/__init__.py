"""What a cell means: numbers, dates and labels as people write them."""
