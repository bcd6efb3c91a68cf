"""How a family's record names other laws: that of a sum, of a minimum, of a multiple."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from probcli.core.formula.expr import Operand


class Member(NamedTuple):
    """A member of a family, by a formula for each parameter in any spelling: `Member("gamma", {"shape": a, …})`."""

    family: str
    parameters: Mapping[str, Operand]
    counting: str = ""


class Addend(NamedTuple):
    """A variable as a term of a sum that stays in `family`.

    Independent terms that agree in `family`, `counting` and `shared` add up to the member whose other parameters
    are the totals of their `summed` ones. An exponential is a gamma term with its rate shared and a shape of 1.
    """

    family: str
    summed: Mapping[str, Operand]
    shared: Mapping[str, Operand] = MappingProxyType({})
    counting: str = ""


class Minimum(NamedTuple):
    """The law of the least of independent members that agree in the parameters named in `shared`.

    `member` takes a row for each distinct member: the number of its copies, and then its parameters.
    """

    member: Callable[[Sequence[tuple[Any, ...]]], Member]
    shared: tuple[str, ...] = ()
