"""Algebra that is SymPy's to do. Importing any module here loads SymPy, which takes half a second: do it lazily."""
