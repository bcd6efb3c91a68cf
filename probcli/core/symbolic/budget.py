"""The time that one call into SymPy may take. Some never return, and some fail in ways of their own."""

from collections.abc import Iterator
from contextlib import contextmanager

from sympy.polys.polyerrors import BasePolynomialError

from probcli.core.errors import InputError
from probcli.core.formula.sympy_text import NoClosedForm
from probcli.core.numeric.clock import seconds_left, time_limit

SECONDS = 2.5
_FAILURES = (ArithmeticError, AttributeError, BasePolynomialError, RuntimeError, TypeError, ValueError)


@contextmanager
def within_budget(seconds: float = SECONDS) -> Iterator[None]:
    """Raise `NoClosedForm` if SymPy gives up or is too slow. Some of the problem's time is always left."""
    try:
        with time_limit(min(seconds, 0.6 * seconds_left()), NoClosedForm()):
            yield
    except InputError:
        raise
    except _FAILURES as failure:
        raise NoClosedForm from failure
