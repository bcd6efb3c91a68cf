"""The registry of families. Each is the `FAMILY` record of its own module, which is imported on first use."""

import re
from importlib import import_module

from probcli.core.errors import unknown
from probcli.core.families.family import Family

# Each family's name, and its aliases.
NAMES: dict[str, tuple[str, ...]] = {
    "bernoulli": (),
    "binomial": ("binom",),
    "poisson": (),
    "geometric": ("geom",),
    "negbinomial": ("negative-binomial", "nbinom"),
    "hypergeometric": ("hypergeom",),
    "betabinomial": (),
    "discrete-uniform": (),
    "categorical": (),
    "multinomial": (),
    "normal": ("gaussian", "norm"),
    "lognormal": (),
    "exponential": ("expon",),
    "gamma": (),
    "invgamma": ("inverse-gamma",),
    "weibull": (),
    "pareto": (),
    "beta": (),
    "uniform": (),
    "t": ("student", "student-t"),
    "chi2": ("chisq", "chi-square", "chi-squared"),
    "f": (),
    "laplace": (),
    "logistic": (),
    "cauchy": (),
    "gumbel": (),
    "dirichlet": (),
    "mvnormal": ("multivariate-normal",),
}


def _key(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


_BY_KEY = {_key(spelling): name for name, aliases in NAMES.items() for spelling in (name, *aliases)}


def canonical_name(name: str) -> str | None:
    """The family that a name or alias stands for, in any letter case, with or without hyphens."""
    return _BY_KEY.get(_key(name))


def find(name: str) -> Family:
    """The family with this name or alias. Only its own module is imported."""
    found = canonical_name(name)
    if found is None:
        raise unknown("family", name.lower(), NAMES)
    family: Family = import_module(f"{__name__}.{found.replace('-', '_')}").FAMILY
    return family


def every() -> list[Family]:
    """All the families, in the order of `NAMES`."""
    return [find(name) for name in NAMES]
