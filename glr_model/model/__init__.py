"""The fitted model that users hold, and its file."""
