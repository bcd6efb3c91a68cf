"""What a solver writes and what it gives back: steps, tables and answers."""
