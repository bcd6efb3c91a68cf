"""Letters: names such as p, s1 and θ that stand for unknown numbers."""

import re
import unicodedata

from probcli.core.formula import operators as ops
from probcli.core.formula.expr import Expr

GREEK = {"alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu", "nu"}
GREEK |= {"xi", "rho", "sigma", "tau", "phi", "chi", "psi", "omega"}
CONSTANTS: dict[str, Expr] = {"pi": ops.PI, "π": ops.PI, "e": ops.exp(1)}

_GREEK = re.compile(rf"^({'|'.join(GREEK)})(?=[_\d₀-₉]*$)")
_LETTER = re.compile(r"[a-zα-ω](?:_?\d+)?")


class NewLetter(BaseException):
    """A letter that the problem was not known to have. It is started again with that letter among its own.

    A `whole` one is a count. Single points of a `smooth` one do not matter, as those of a density's argument don't.
    """

    def __init__(self, name: str, whole: bool = False, smooth: bool = False) -> None:
        self.name, self.whole, self.smooth = name, whole, smooth


def letter_named(name: str) -> str | None:
    """The letter that a name stands for, as it is written in formulas: θ1 for theta1 or θ₁. None if it is no letter."""
    plain = unicodedata.normalize("NFKC", _GREEK.sub(_character, name))
    return plain if _LETTER.fullmatch(plain) and plain not in CONSTANTS else None


def _character(greek: re.Match[str]) -> str:
    return unicodedata.lookup("GREEK SMALL LETTER " + greek[0].upper().replace("LAMBDA", "LAMDA"))
