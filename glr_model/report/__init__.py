"""The numbers behind pictures of a model. They are worked out from it and from its stored `ReportFigures`."""
