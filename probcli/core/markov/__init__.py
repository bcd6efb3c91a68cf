"""Finite Markov chains. `models` builds them, and `problem` puts a question to one."""
