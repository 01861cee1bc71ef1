"""The numbers behind pictures of a model. `digest` is stored when fitting; the rest is worked out when asked for."""
