"""Stage 2: the delimiter, the header and the columns, worked out from the first lines."""
