"""Numbers that know their error, and the functions, integrals, roots and matrices of them."""
