"""A plain simulator of calc's problems, on NumPy and SciPy. It shares no code with probcli.

A statement is turned into Python's syntax and evaluated on arrays of draws. A typed density, an observed value and a
condition each multiply the draws' weights.
"""

import ast
import functools
import operator
import re

import numpy as np
from scipy import special, stats

BATCHES = 40
# An equation in several continuous variables is taken to hold within this distance.
WINDOW = 0.02

FAMILIES = {
    "bernoulli": stats.bernoulli,
    "beta": stats.beta,
    "binomial": lambda n, p: stats.binom(np.int64(n), p),
    "cauchy": stats.cauchy,
    "chi2": stats.chi2,
    "die": lambda n: stats.randint(1, int(n) + 1),
    "discrete_uniform": lambda low, high: stats.randint(np.int64(low), np.int64(high) + 1),
    "exponential": lambda rate: stats.expon(scale=1 / rate),
    "gamma": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "geometric": stats.geom,
    "laplace": stats.laplace,
    "lognormal": lambda meanlog, sdlog: stats.lognorm(sdlog, scale=np.exp(meanlog)),
    "normal": lambda mean, sd: stats.norm(mean, sd),
    "pareto": lambda shape, scale: stats.pareto(shape, scale=scale),
    "poisson": stats.poisson,
    "t": stats.t,
    "uniform": lambda low, high: stats.uniform(low, high - low),
    "weibull": lambda shape, scale: stats.weibull_min(shape, scale=scale),
}
COPIES = {"sum": np.sum, "mean": np.mean, "max": np.max, "min": np.min}
FUNCTIONS = {
    **{function.__name__: function for function in (np.exp, np.sqrt, np.floor, np.ceil, np.sin, np.cos)},
    "abs": np.abs,
    "mod": np.mod,
    "ln": np.log,
    "factorial": special.factorial,
    "I": lambda truth: 1.0 * truth,
    "where": np.where,
    "max": lambda *values: functools.reduce(np.maximum, values),
    "min": lambda *values: functools.reduce(np.minimum, values),
}
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: operator.neg,
    ast.Not: np.logical_not,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
SPELLINGS = [
    (r"\[", "("),
    (r"\]", ")"),
    (r"\^", "**"),
    (r" \| ", ", given="),
    (r" = ", " == "),
    (r"\bif\(", "where("),
    (r"discrete-uniform", "discrete_uniform"),
    (r"(\b\d+|\))([A-Za-z(])", r"\1*\2"),
    (r"\b([U-Z])([U-Z]\b|\()", r"\1*\2"),
]


def parsed(text):
    """Python's tree for calc's text."""
    for pattern, replacement in SPELLINGS:
        text = re.sub(pattern, replacement, text)
    return ast.parse(text.strip(), mode="eval").body


def names_in(tree):
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


class Simulation:
    """Draws of a problem's variables. `letters` has numbers for its letters."""

    def __init__(self, definitions, question="", letters=(), draws=100_000, seed=0):
        self.random, self.size = np.random.default_rng(seed), (BATCHES, draws // BATCHES)
        self.values, self.laws = {"inf": np.inf, **dict(letters)}, {}
        self.weights, self.continuous = np.ones(self.size), set()
        condition = question.partition(" | ")[2]
        self.observed = dict(re.findall(r"(?:^|and )([A-Z]) = (-?[\d.]+)(?=.$| and)", condition))
        with np.errstate(all="ignore"):
            for definition in definitions:
                self._define(definition)

    def _define(self, definition):
        names, sign, text = re.split(r" ([~=]) ", definition, maxsplit=1)
        names, call = names.split(", "), parsed(text)
        if sign == "=":
            self.values[names[0]] = self.value(call)
        elif call.func.id in ("pdf", "pmf"):
            self._weigh(names, call)
        else:
            for name in names:
                self._draw(name, call)

    def _law(self, call):
        return FAMILIES[call.func.id](
            *map(self.value, call.args), **{keyword.arg: self.value(keyword.value) for keyword in call.keywords}
        )

    def _draw(self, name, call):
        is_copies = call.func.id in COPIES
        law = self.laws[name] = self._law(call.args[1] if is_copies else call)
        if hasattr(law.dist, "pdf"):
            self.continuous.add(name)
        if is_copies:
            copies = law.rvs((int(self.value(call.args[0])), *self.size), random_state=self.random)
            self.values[name] = 1.0 * COPIES[call.func.id](copies, axis=0)
        elif name in self.continuous and name in self.observed:
            self.values[name] = np.full(self.size, float(self.observed[name]))
            self.weights *= law.pdf(self.values[name])
        else:
            self.values[name] = 1.0 * law.rvs(self.size, random_state=self.random)

    def _weigh(self, names, call):
        """A formula's variables, which are never negative, are drawn from a wide law and weighted."""
        is_density = call.func.id == "pdf"
        wide = stats.lomax(2, scale=2) if is_density else stats.geom(0.15, loc=-1)
        for name in names:
            drawn = 1.0 * wide.rvs(self.size, random_state=self.random)
            if is_density and name in self.observed:
                drawn = np.full(self.size, float(self.observed[name]))
            self.values[name] = self.values[name.lower() if len(names) > 1 else "x"] = drawn
            self.weights /= wide.pdf(drawn) if is_density else wide.pmf(drawn)
        self.continuous |= set(names) if is_density else set()
        height, *region = map(self.value, call.args)
        if len(call.args) == 3 and not isinstance(call.args[1], ast.Compare):
            region = [region[0] <= drawn, drawn <= region[1]]
        self.weights = np.where(functools.reduce(np.logical_and, region), self.weights * height, 0)

    def value(self, tree):
        """A formula's value in every draw."""
        match tree:
            case ast.Constant(number):
                return float(number)
            case ast.Name(name):
                return self.values[name]
            case ast.BinOp(left, sign, right):
                return OPERATORS[type(sign)](self.value(left), self.value(right))
            case ast.UnaryOp(sign, operand):
                return OPERATORS[type(sign)](self.value(operand))
            case ast.BoolOp(sign, parts):
                return functools.reduce(OPERATORS[type(sign)], map(self.value, parts))
            case ast.Compare(left, signs, others):
                sides = [*map(self.value, [left, *others])]
                links = [OPERATORS[type(sign)](*sides[i : i + 2]) for i, sign in enumerate(signs)]
                return functools.reduce(np.logical_and, links)
            case ast.Call(ast.Name(name), args) if name in FUNCTIONS:
                return FUNCTIONS[name](*map(self.value, args))
            case ast.Call(ast.Name(question), [ast.Name(child)], [ast.keyword(value=ast.Name())]):
                law = self.laws[child]  # It is given its only parent.
                return law.mean() if question == "E" else law.var()
        return self._question(tree)

    def _holds(self, condition):
        match condition:
            case ast.BoolOp(ast.And(), parts):
                return functools.reduce(np.logical_and, map(self._holds, parts))
            case ast.Compare(ast.BinOp() as left, [ast.Eq()], [right]) if names_in(left) <= self.continuous:
                return abs(self.value(left) - self.value(right)) < WINDOW
        return self.value(condition)

    def _question(self, call):
        """Its answer in each batch of draws."""
        weights = self.weights * self._holds(call.keywords[0].value) if call.keywords else self.weights
        self.effective = weights.sum() ** 2 / (weights**2).sum()

        def mean(values):
            return np.where(weights > 0, weights * values, 0).sum(axis=1, keepdims=True) / weights.sum(1, keepdims=True)

        def covariance(first, second):
            return mean((first - mean(first)) * (second - mean(second)))

        subjects = [1.0 * self.value(subject) for subject in call.args]
        if call.func.id in ("P", "E"):
            return mean(subjects[0])
        spread = covariance(subjects[0], subjects[-1])
        if call.func.id == "Corr":
            return spread / np.sqrt(np.prod([covariance(subject, subject) for subject in subjects], axis=0))
        return np.sqrt(spread) if call.func.id == "SD" else spread

    def estimate(self, question):
        """The answer and a margin of about six standard errors; NaN where too few draws meet the condition."""
        with np.errstate(all="ignore"):
            batches = self.value(parsed(question))
        if not self.effective > 25 * BATCHES:
            return np.nan, np.nan
        centre = batches.mean()
        # An event that no draw reached, and the bias of a batch's variance.
        unseen = (12 + 2 * BATCHES * abs(centre)) / self.effective
        return centre, 6 * batches.std(ddof=1) / np.sqrt(BATCHES) + unseen


def simulate(problem, letters=(), draws=100_000, seed=0):
    """The estimate and its margin, for statements of which the last is the question."""
    *definitions, question = problem
    return Simulation(definitions, question, letters, draws, seed).estimate(question)
