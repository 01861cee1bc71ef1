"""Adding a table of new sales to the one that a model kept."""
