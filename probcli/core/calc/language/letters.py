"""Letters: names such as p, s1 and θ that stand for unknown numbers."""

import re
import unicodedata

_GREEK = re.compile(
    r"(alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|rho|sigma|tau|phi|chi|psi|omega)(?=[_\d₀-₉]*$)"
)
_LETTER = re.compile(r"[a-zα-ω](?:_?\d+)?")


class NewLetter(BaseException):
    """A letter that the problem was not known to have. It is started again with that letter among its own.

    A `whole` one is a count. Single points of a `smooth` one do not matter, as those of a density's argument don't.
    """

    def __init__(self, name: str, whole: bool = False, smooth: bool = False) -> None:
        self.name, self.whole, self.smooth = name, whole, smooth


def letter_named(name: str) -> str | None:
    """The letter that a name stands for, as it is written in formulas: θ1 for theta1 or θ₁. None if it is no letter."""
    spelled = _GREEK.sub(lambda greek: _character(greek[1]), name, count=1) if _GREEK.match(name) else name
    plain = unicodedata.normalize("NFKC", spelled)
    return plain if _LETTER.fullmatch(plain) and plain not in ("e", "π") else None


def _character(greek: str) -> str:
    return unicodedata.lookup("GREEK SMALL LETTER " + greek.upper().replace("LAMBDA", "LAMDA"))
