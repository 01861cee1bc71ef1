"""Which of a table's rows are sales."""
