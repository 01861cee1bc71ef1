"""From sales to a model: the pipeline, and the recipes that it runs."""
