"""Stage 4: the chosen cells as samples and counts. `small` is exact, and `large` streams."""
