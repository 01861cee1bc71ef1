"""The `auto` feature map, which chooses its own terms, penalties and target transform."""
