"""Probability problems, worked: a function for each command of the `probcli` program.

>>> import probcli
>>> probcli.bayes(prior=0.01, sens=0.99, spec=0.95).exact["posterior"]
Fraction(1, 6)
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "1.0.0"

COMMANDS = ("bayes", "dist", "mle", "map", "smooth", "moments", "joint", "calc", "classify")

if TYPE_CHECKING:
    from probcli.commands.bayes import bayes as bayes
    from probcli.commands.result import Result as Result
    from probcli.core.errors import InputError as InputError
else:
    _HOMES = {name: f"commands.{name}" for name in COMMANDS}
    _HOMES |= {"Result": "commands.result", "InputError": "core.errors"}

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'probcli' has no attribute {name!r}")
        from probcli.core.numeric.real import DEFAULT_DIGITS, working_digits

        found = getattr(import_module(f"probcli.{_HOMES[name]}"), name)
        # The caller's own decimal context is neither used nor changed.
        globals()[name] = working_digits(DEFAULT_DIGITS)(found) if name in COMMANDS else found
        return globals()[name]

    def __dir__():
        return [*_HOMES, "__version__"]
