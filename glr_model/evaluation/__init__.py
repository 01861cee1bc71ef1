"""How good a model is on sales whose prices are known."""
