"""Stage 1: a path or a pipe, unpacked, as UTF-8."""
