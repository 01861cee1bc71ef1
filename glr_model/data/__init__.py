"""From a file, rows or a frame to typed columns. Modules here import polars only when they need it."""
