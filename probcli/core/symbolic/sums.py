"""A finite sum that a book leaves as it is, such as that of inclusion and exclusion."""

from collections.abc import Callable

import sympy

from probcli.core.formula.expr import Expr, Sym
from probcli.core.numeric.real import Number
from probcli.core.symbolic.bridge import number_to_sympy, to_sympy
from probcli.core.symbolic.cases import fresh_name
from probcli.core.symbolic.letters import number_of


def sum_between(first: Number, last: Number, term: Callable[[Expr], Expr]) -> Number:
    """Σ term(i) for i from `first` to `last`, where an end or the term has letters."""
    index = sympy.Symbol(fresh_name("i"), integer=True)
    body = to_sympy(term(Sym(index.name)), {index.name: index})
    return number_of(sympy.Sum(body, (index, number_to_sympy(first), number_to_sympy(last))))
