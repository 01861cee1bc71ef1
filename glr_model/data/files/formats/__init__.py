"""One reader for each kind of file, and what CSV files and workbooks share."""
