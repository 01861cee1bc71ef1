"""The HTTP interface: `gate` sees every request, `predict` answers /predict, and FastAPI the rest."""
