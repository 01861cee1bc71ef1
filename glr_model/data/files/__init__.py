"""From a file, rows or a frame to a table of cells, and back to a file."""
