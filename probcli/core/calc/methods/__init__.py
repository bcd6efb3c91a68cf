"""The ways to find a mean or a probability. `table.py` lists them in the order in which they are tried."""
