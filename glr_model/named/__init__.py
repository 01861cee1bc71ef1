"""The named feature maps, fitted as the textbook does: design → summary → solution → held-out error."""
