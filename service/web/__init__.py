"""The page at `/`: static files that use the public API. `http/page_routes.py` serves them."""
