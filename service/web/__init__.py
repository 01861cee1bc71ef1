"""The page at `/`: static files that use the public API, and the few calls that exist to draw pictures."""
