"""Probability problems, worked: a function for each command of the `probcli` program.

>>> import probcli
>>> probcli.bayes(prior=0.01, sens=0.99, spec=0.95).exact["posterior"]
Fraction(1, 6)
"""

from functools import wraps
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "1.1.0"

COMMANDS = ("bayes", "dist", "mle", "map", "smooth", "moments", "joint", "calc", "markov", "classify")

if TYPE_CHECKING:
    from probcli.commands.bayes import bayes as bayes
    from probcli.commands.result import Result as Result
    from probcli.core.errors import InputError as InputError
else:
    _HOMES = {name: f"commands.{name}" for name in COMMANDS}
    _HOMES |= {"Result": "commands.result", "InputError": "core.errors"}

    def _as_function(command):
        from probcli.commands.result import call_command

        @wraps(command)
        def function(*arguments, **options):
            return call_command(command, *arguments, **options)

        return function

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'probcli' has no attribute {name!r}")
        found = getattr(import_module(f"probcli.{_HOMES[name]}"), name)
        globals()[name] = _as_function(found) if name in COMMANDS else found
        return globals()[name]

    def __dir__():
        return [*_HOMES, "__version__"]
