"""Stage 3: the rows of data. Every other line is counted in a note, or refused."""
