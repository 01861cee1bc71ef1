"""Work that is too long or too large for the serving process, run in processes of its own."""
