"""What a column is: its type, its role, and whether it may be a feature."""
