"""Certain bounds on a function: over an interval, over a box of complex numbers, and all the way out to infinity.

Each of `intervals`, `boxes` and `growth` is an arithmetic: a table of rules for the same few operators, by name.
`pieces` puts the three together to bound an integral or a series.
"""
