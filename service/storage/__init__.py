"""Where models are kept: bytes in a store, numbered versions over them, loaded models in memory."""
