"""Random problems for calc, of the kinds that lie at the seams between its methods."""

import random
import re
from typing import NamedTuple

POSITIVE = ["exponential({1|2|0.5})", "uniform({0|0|1}, {2|3})", "uniform(0, 1)", "gamma({2|3|1.5}, rate={1|2})"]
SHARES = ["uniform(0, 1)", "beta({1|2|3}, {2|3|0.5})"]
SIGNED = ["normal({0|0|1}, sd={1|2})", "uniform(-1, {1|2})", "laplace(0, 1)"]
RARER = ["lognormal(0, sdlog=0.4)", "weibull(shape=2, scale={1|2})", "chi2({2|3})", "t(12)"]
TYPED = ["pdf({x|x^2|2 - x|1 + x|sqrt(x)|abs(x - 1)|sin(x)}, 0, 2)", "pdf({x*exp(-x)|exp(-2x)|x*exp(-x^2)}, 0, inf)"]
FINITE = ["die({3|4|6})", "binomial({2|3|5}, {0.5|0.3})", "bernoulli({0.5|0.3})", "pmf({x|x^2|1/x}, 1, 4)"]
COUNTS = ["poisson({1|2|3})", "geometric({0.5|0.4})", "pmf({1/2^x|x/3^x}, 1, inf)"]
HEAVY = ["cauchy({0|1}, {1|2})", "t({1|2|3})", "pareto(shape={1|2|3}, scale=1)", "pdf({1/x^2|1/x^3}, 1, inf)"]
CONTINUOUS = [*POSITIVE, *POSITIVE, *SHARES, *SIGNED, *RARER, *TYPED]
ANY = [*CONTINUOUS, *FINITE, *FINITE, *COUNTS]

# Each kind of parent, and its children with the kind that they are in turn. @ is the parent.
ROOTS = {"positive": POSITIVE, "share": SHARES, "signed": SIGNED, "count": [*FINITE[:2], *COUNTS[:2]]}
CHILDREN = {
    "positive": {
        "uniform(0, {@|2@})": "positive",
        "uniform(@, {@ + 1|2@})": "positive",
        "exponential({1/@|@ + 1})": "positive",
        "poisson({@|2@})": "count",
        "normal({@|0}, sd={1|sqrt(@)})": "signed",
    },
    "share": {
        "binomial({2|4}, {@|@^2|1 - @})": "count",
        "bernoulli(@)": "count",
        "geometric((1 + @)/2)": "count",
        "uniform({0, @|@, 1})": "share",
    },
    "signed": {
        "normal({@|2@ + 1|@}, sd={1|2})": "signed",
        "uniform(@ - 1, @ + 1)": "signed",
        "bernoulli({if(@ > 0, 0.8, 0.3)|1/(1 + exp(-@))})": "count",
    },
    "count": {
        "binomial(@, {0.5|0.3})": "count",
        "poisson(@ + 1)": "count",
        "discrete-uniform(0, @)": "count",
        "normal(@, sd=1)": "signed",
        "exponential(@ + 1)": "positive",
        "gamma(@ + 1, rate=2)": "positive",
        "uniform(0, @ + 1)": "positive",
    },
}
JOINT = [
    "pdf({1|x*y|x + y|x|y^2|x^2 + y|1/y}, 0 < x < y < {1|2})",
    "pdf({x + y|x*y|x^2 + x*y/2|1 + x*y}, 0 < x < 1, 0 < y < {1|2})",
    "pdf({1|x|x*y}, x > 0, y > 0, {x + y < 1|x + 2y < 2|x^2 + y^2 < 1|y < 1 - x^2})",
    "pdf({exp(-y)|exp(-x - y)|x*exp(-2y)}, 0 < x < y)",
    "pdf({x*exp(-x*(1 + y))*exp(-y)|(x + y)*exp(-x - y)|exp(-x - 2y)}, x > 0, y > 0)",
]

# A and B are variables, and C is a small number.
BOUNDED = ["min(abs(A), C)", "exp(-abs(A))", "1/(1 + A^2)", "if(A > B, 1, -2)", "I(A < C)", "max(min(A, 2), -1)"]
PLAIN = ["A", "A", "A", "A + B", "A - B", "2A - B", "AB", "A^2", "A(B + 1)", "(A - B)^2"]
KINKED = ["max(A, B)", "min(A, B)", "abs(A - B)", "max(A, C)", "min(A, C)", "abs(A - C)", "if(A > C, B, 0)"]
KINKED += ["if(A < B, A, 2B)", "A*I(B > C)", "sqrt(abs(A))", "exp(-abs(A))", "A/(1 + B^2)"]
ROUNDED = ["floor(A)", "ceil(A)", "floor(A + B)", "mod(A, {1|2})", "floor(2A)", "A - floor(A)", "mod(floor(A), 2)"]
ROUNDED += ["floor(A)*B", "ceil(A/2)", "floor(A) - ceil(B)"]

# A problem with letters, and numbers for them.
LETTERED = [
    "exponential({a|b|2a})",
    "uniform({0, a|0, b|-a, a|0, 1})",
    "normal({a|0}, sd={b|1})",
    "poisson({a|b})",
    "geometric(p)",
    "bernoulli(p)",
    "binomial({n|3}, p)",
    "gamma({2|n}, rate=a)",
    "discrete-uniform(1, n)",
    "{max|min|sum}(n, {uniform(0, 1)|exponential(a)})",
]
LETTERS = {"a": (0.5, 1, 2), "b": (1, 1.5), "p": (0.3, 0.5), "n": (1, 3, 4), "c": (0.5, 1, 2, 3)}


class Problem(NamedTuple):
    statements: list[str]
    letters: dict[str, float]

    def __str__(self):
        return "; ".join(self.statements)


class Generator(random.Random):
    """Each public method gives the statements of one kind of problem."""

    def _pick(self, templates):
        """One of the templates, with one of each `{this|that}` in it."""
        return re.sub(r"\{(.*?)\}", lambda found: self.choice(found[1].split("|")), self.choice(templates))

    def _formula(self, templates, names):
        first, second = self.sample(names, 2) if len(names) > 1 else names * 2
        parts = {"A": first, "B": second, "C": self.choice(["1", "2", "0.5"])}
        usable = [template for template in templates if len(names) > 1 or "B" not in template]
        return re.sub("[ABC]", lambda found: parts[found[0]], self._pick(usable))

    def _event(self, templates, names):
        def comparison():
            sign, level = self.choice(["<", "<=", ">", ">="]), self.choice(["0", "0.5", "1", "1", "1.5", "2"])
            return f"{self._formula(templates, names)} {sign} {level}"

        joined = self.choice([None, None, None, "and", "or"])
        return f"{comparison()} {joined} {comparison()}" if joined else comparison()

    def _question(self, names, templates=(*PLAIN, *PLAIN, *KINKED), condition=None, means=None):
        if condition is None and self.random() < 0.25:
            condition = self._event(PLAIN[:5], names)
        bar, kind = f" | {condition}" if condition else "", self.choice(["P", "P", "P", "E", "E", "E", "Var", "Cov"])
        if kind == "P":
            return f"P({self._event(templates, names)}{bar})"
        subjects = [self._formula(means or templates, names), *([self._formula(means or PLAIN[:5], names)])]
        return f"{kind}[{', '.join(subjects) if kind == 'Cov' else subjects[0]}{bar}]"

    def _apart(self, laws, counts=(1, 2, 2, 2)):
        names = list("XYZ"[: self.choice(counts)])
        if self.random() < 0.3 and "pdf" not in (law := self._pick(laws)) and "pmf" not in law:
            return [f"{', '.join(names)} ~ {law}"], names
        return [f"{name} ~ {self._pick(laws)}" for name in names], names

    def _family_tree(self, parents):
        kinds = {"X": self.choice(list(ROOTS))}
        statements = [f"X ~ {self._pick(ROOTS[kinds['X']])}"]
        for name, parent in zip("YZ", parents, strict=False):
            law, kinds[name] = self.choice(list(CHILDREN[kinds[parent]].items()))
            statements.append(f"{name} ~ {self._pick([law]).replace('@', parent)}")
        return statements, kinds

    def independent(self):
        statements, names = self._apart(ANY)
        return [*statements, self._question(names)]

    def three_variables(self):
        statements, _ = self._apart([*POSITIVE[:3], *SIGNED[:2], *FINITE[:3], *COUNTS[:2]], counts=[3])
        of_three = [
            "X + Y + Z",
            "X + Y - Z",
            "max(X, Y, Z)",
            "min(X, Y, Z)",
            "max(X, Y) - Z",
            "min(X, Y) + Z",
            "XY + Z",
        ]
        return [*statements, self._question(list("XYZ"), of_three)]

    def rounding(self):
        statements, names = self._apart([*POSITIVE, *SIGNED[:2], *FINITE[:2], *COUNTS[:2]], counts=(1, 1, 2))
        equation = f"P({self._formula(ROUNDED, names)} = {self.choice('012')})"
        return [*statements, self.choice([equation, *[self._question(names, ROUNDED)] * 2])]

    def copies(self):
        law = self._pick([*POSITIVE, *SIGNED[:2], *FINITE[:3], *COUNTS[:2]])
        statements = [f"X ~ {self._pick(['{sum|mean|max|min}'])}({self.choice('2345')}, {law})"]
        statements += self.choice([[], [], [f"Y ~ {self._pick([*POSITIVE, *FINITE])}"]])
        return [*statements, self._question(list("XY"[: len(statements)]))]

    def hierarchy(self):
        statements, kinds = self._family_tree("X")
        return [*statements, self._question(self.choice([["Y"], list(kinds)]))]

    def three_levels(self):
        statements, kinds = self._family_tree(self.choice(["XY", "XX"]))
        return [*statements, self._question(self.choice([["Z"], ["Y", "Z"], list(kinds)]), PLAIN)]

    def observed(self):
        statements, kinds = self._family_tree(self.choice(["X", "X", "X", "XY", "XX"]))
        seen = self.choice([*kinds, *list(kinds)[1:] * 2])
        value = self.choice("12" if kinds[seen] == "count" else ["0.4", "0.7"] if kinds[seen] == "share" else ["1.2"])
        return [*statements, self._question([name for name in kinds if name != seen], PLAIN, f"{seen} = {value}")]

    def observed_sum(self):
        laws = self.choice([POSITIVE, SIGNED[:1], COUNTS[:1], [*COUNTS[:2], *FINITE[:2]]])
        statements, names = self._apart(laws, counts=[2])
        condition = self._pick(["{X + Y|X + Y|X + 2Y|X - Y} = {1.7|1.3}" if laws is POSITIVE else "X + Y = {2|3}"])
        return [*statements, self._question(names, PLAIN, condition)]

    def nested(self):
        statements, _ = self._family_tree("X")
        questions = ["E[E[Y | X]]", "Var[E[Y | X]]", "E[Var[Y | X]]", "E[X*E[Y | X]]", "P(E[Y | X] > {0.7|1.3})"]
        questions += ["E[(Y - E[Y | X])^2]", "E[(X - E[X])^2]", "Cov[X, E[Y | X]]", "E[abs(X - E[Y])]"]
        return [*statements, re.sub(r"\{(.*?)\|.*\}", r"\1", self.choice(questions))]

    def joint(self):
        seen = self.choice([None, None, None, "X", "Y"])
        names = [name for name in "XY" if name != seen]
        return [f"X, Y ~ {self._pick(JOINT)}", self._question(names, condition=seen and f"{seen} = 0.4")]

    def heavy_tails(self):
        other = self._pick([*HEAVY, *POSITIVE, "normal(X, sd=1)", "uniform(X, X + 1)"])
        statements = [f"X ~ {self._pick(HEAVY)}", f"Y ~ {other}"]
        return [*statements, self._question(["X", "Y"], means=BOUNDED)]

    def letters(self):
        statements, names = self._apart(LETTERED, counts=(1, 1, 2))
        if names == ["X"] and "uniform(0" in statements[0] and self.random() < 0.5:
            statements.append(f"Y ~ {self._pick(['{uniform(0, X)|poisson(X)|normal(X, sd=b)}'])}")
            names.append("Y")
        level = f"P({self._formula([*PLAIN[:5], *KINKED[:3]], names)} {self.choice(['<=', '>'])} c)"
        return [*statements, self.choice([level, *[self._question(names, [*PLAIN, *KINKED[:5]])] * 2])]


KINDS = [name for name in vars(Generator) if not name.startswith("_")]


def problem(kind, seed):
    """The same problem for the same kind and seed."""
    generator = Generator(f"{kind} {seed}")
    statements = getattr(generator, kind)()
    used = re.findall(r"(?<![a-z])[abcnp](?![a-z])", " ".join(statements))
    return Problem(statements, {letter: generator.choice(LETTERS[letter]) for letter in used})
