"""calc on problems from a first course. The expected values are worked by hand, or are closed forms."""

import itertools
import math
from contextlib import nullcontext
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import stats
from support import answers, close, document, output, refusal, run

import probcli
from probcli.core.errors import InputError
from probcli.core.numeric.clock import pacer, time_limit


def calc(problem, *options):
    return ["calc", *(statement.strip() for statement in problem.split(";")), *options]


def fractions(problem):
    return " ".join(document(calc(problem))["exact"]["values"].values())


EXACT = {
    # Dice, coins and cards.
    "X, Y ~ die(6); P(X + Y >= 10 | X > 3); P(X in {2,4,6}); P(X not in {1}); E[XY]": "1/3 1/2 5/6 49/4",
    "X, Y, Z ~ die(6); P(X+Y+Z = 10); P(max(X,Y,Z) = 6); E[max(X,Y,Z)]; P(X < Y < Z)": "1/8 91/216 119/24 5/54",
    "X, Y, Z ~ die(6); Var[X + Y - Z]; Cov[X, X + Y]; E[X | X + Y = 4]; Var[X | X + Y = 4]": "35/4 35/12 2 2/3",
    "M ~ mean(4, die(6)); P(M = 3.5); Var[M]": "73/648 35/48",
    "M ~ max(3, die(6)); L ~ min(3, die(6)); E[M]; E[L]": "119/24 49/24",
    "S ~ sum(1000000000, die(6)); E[S]; Var[S]": "3500000000 8750000000/3",
    "S ~ sum(3, discrete(0=1/2, 1=1/4, 1000000=1/4)); P(S > 2000000)": "1/16",
    "X ~ die(6); Y = X^2; S ~ sum(2, Y); P(S = 25)": "1/18",
    "C, D ~ coin; P(C = H and D = H | C = H or D = H); P(C = D)": "1/3 1/2",
    "A, B ~ urn(red=3, blue=2); P(A = red, B = red); P(A = red | B = blue)": "3/10 3/4",
    "X ~ hypergeometric(population=52, successes=4, draws=5); P(X >= 1)": "18472/54145",
    "4 * choose(13, 5) / C(52, 5)": "33/16660",
    "X ~ normal(μ=3, σ=2); N ~ poisson(λ=4); Var[X]; E[N]": "4 4",
    "A,B,C,D,F,G,H,J,K,L ~ bernoulli(0.3); S = A+B+C+D+F+G+H+J+K+L; P(A = 1 | S = 3); Var[S]": "3/10 21/10",
    "A ~ bernoulli(0.3); B ~ bernoulli(0.5); P(A | A or B); P(not A | B)": "6/13 7/10",
    "X ~ {1, 1, 4}; E[X]": "2",
    "X ~ pmf(c*k^2, 1, 4); E[X]": "10/3",
    "X, Y, Z ~ multinomial(5, 0.2, 0.3, 0.5); Cov[X, Y]": "-3/10",
    # Names, indicators and arithmetic.
    "p = 0.3; n = 10; X ~ Bin(n, p); E[X(X - 1)]; E[X] / n": "81/10 3/10",
    "X ~ die(6); A = X > 3; B = mod(X, 2) = 0; P(A | B); P(A)*P(B) - P(A, B); E[X*I(A)]; Var[A]": "2/3 -1/12 5/2 1/4",
    "X ~ die(6); m = E[X]; E[(X - m)^2]; P(X > E[X] + SD[X])": "35/12 1/6",
    "X ~ discrete(-1=0.5, 0=0.25, 2=0.25); E[1/X | X != 0]; E[if(X > 0, 1/X, 0)]": "-1/2 1/8",
    "X, Y ~ die(6); S = X + Y; E[E[S | Y]]; Var[E[S | Y]] + E[Var[S | Y]]": "7 35/6",
    # Unbounded counts.
    "X ~ geometric(1/6); P(mod(X, 2) = 0); E[X | X > 3]; P(X > 5 | X > 2); E[(1/2)^X]": "5/11 9 125/216 1/7",
    "X, Y ~ geometric(1/2); P(X = Y); P(X < Y); E[min(X, Y)]; P(X = 2 | X + Y = 5)": "1/3 1/3 4/3 1/4",
    "X, Y ~ geometric(1/2); P(X > 2Y); P(X < 3Y)": "1/7 13/15",
    "X ~ poisson(2); Y ~ poisson(3); P(X = 1 | X + Y = 4); Var[X*Y]; E[Y^3]": "216/625 36 57",
    # Continuous variables.
    "X, Y ~ uniform(0,1); P(X + Y < 0.5); E[abs(X - Y)]; E[X | X > Y]; Cov[min(X,Y), max(X,Y)]": "1/8 1/3 2/3 1/36",
    "X, Y, Z ~ uniform(0,1); P(X + Y + Z < 1); E[max(X, Y, Z)]; P(X = Y); P(X = X)": "1/6 3/4 0 1",
    "S ~ sum(4, uniform(0,1)); M ~ mean(4, uniform(0,2)); P(S < 1); P(M > 1.5); Var[S]": "1/24 1/24 1/3",
    "X ~ exponential(2); Y ~ exponential(3); P(X < Y); E[max(X, Y)]; E[exp(X)]": "2/5 19/30 2",
    "X ~ normal(1, var=4); E[X^3]; E[X^4]": "13 73",
    "X ~ pdf(x^2*(1-x), 0, 1); Var[X]": "1/25",
    "X ~ pdf(x(1-x)^2, 0, 1); E[X]": "2/5",
    "X ~ pdf(c/x^3, 1, inf); E[X]; P(X > 2)": "2 1/4",
    "X ~ pdf(1 - abs(x), -1, 1); Var[X]": "1/6",
    "S ~ sum(3, pdf(2x, 0, 1)); P(S < 1)": "1/90",
    "X, Y ~ pdf(x + y, 0, 1); Cov[X, Y]; E[X | Y = 0.5]": "-1/144 7/12",
    "X, Y ~ pdf(xy, 0 < x < y < 1); E[X]; P(X + Y < 1)": "8/15 1/6",
    "X, Y ~ mvnormal(mean=(1,2), cov=((4,1),(1,1))); Corr[X, Y]; E[X | Y = 3]; Var[X | Y = 3]": "1/2 2 3",
    # One variable as a parameter of another.
    "N ~ die(6); Y ~ binomial(N, 0.5); P(Y = 2); P(N = 3 | Y = 2)": "33/128 8/33",
    "X ~ uniform(0,1); Y ~ binomial(10, X); P(Y = 7); E[X | Y = 7]; Var[Y]; P(Y = 1 | X = 0.5)": "1/11 2/3 10 5/512",
    "N ~ poisson(10); S ~ sum(N, die(6)); E[S]; Var[S]; Cov[N, S]": "35 455/3 35",
    "C ~ {fair, bent}; X ~ binomial(3, if(C = fair, 0.5, 0.9)); P(C = fair | X = 3)": "125/854",
    "B ~ bernoulli(0.3); X ~ N(0,1); Y ~ normal(5, sd=2); Var[B*X + (1 - B)*Y]": "167/20",
    # Facts about events.
    "P(A) = 0.3; P(B) = 0.4; P(A or B) = 0.6; P(A | B); P(A' ∩ B')": "1/4 2/5",
    "P(H) = 0.01; P(E | H) = 0.9; P(E) = 0.1; P(H | E)": "9/100",
    "P(A)=0.3; P(B)=0.4; P(C)=0.5; independent(A, B, C); P(A or B or C); P(A and not B | C)": "79/100 9/50",
    "partition(A, B, C); P(A)=0.5; P(B)=0.3; P(D|A)=1%; P(D|B)=2%; P(D|C)=3%; P(C | D)": "6/17",
    "P(D)=1%; P(S|D)=P(T|D)=0.9; P(S|D')=P(T|D')=0.1; independent(S,T|D); independent(S,T|D'); P(D|S,T)": "9/20",
    "independent(A, B); P(A) = 0.3; P(A or B) = 0.58; P(B)": "2/5",
    "independent(A, B); P(A | B) = 0.3; P(B) = 0.5; P(A or B)": "13/20",
    "P(A) = 2P(B); exclusive(A, B); P(A or B) = 0.6; P(A)": "2/5",
    "partition(A, B, AB, O); P(A) = 0.4; P(B) = 0.1; P(AB) = 0.04; P(O)": "23/50",
    "P(A)=P(B)=P(C)=P(D)=P(F)=P(G)=P(H)=P(J)=P(K)=1/2; independent(A,B,C,D,F,G,H,J,K); P(A or B or K)": "7/8",
    # Facts about moments.
    "Var[X] = 4; Var[Y] = 9; Cov[X,Y] = 2; Var[2X - 3Y + 1]": "73",
    "E[X] = 2; E[X^2] = 7; Var[3X - 1]; E[(X - E[X])^2]; E[X(X - 1)]": "27 3 5",
    "SD[X] = 2; SD[Y] = 3; Corr[X,Y] = -0.5; Var[X + Y]; Cov[X + Y, X - Y]": "7 -5",
    "E[X] = 1; E[Y] = 2; Var[X] = 3; Var[Y] = 4; independent(X, Y); Var[XY]": "28",
    "Var[X + Y] = 10; Var[X - Y] = 6; Cov[X, Y]; Var[2X + 2Y]": "1 40",
    "E[X] = 2; SD[X] = 3; Z = (X - E[X])/SD[X]; Var[Z]; E[Z]; E[X/sqrt(Var[X])]": "1 0 2/3",
    "Var[X] = 0; Var[Y] = 9; Var[X + Y]": "9",
    "Corr[X, Y] = 0.5; Corr[2X + 1, -3Y]": "-1/2",
}


@pytest.mark.parametrize("problem", EXACT)
def test_exact_answers(problem):
    assert fractions(problem) == EXACT[problem]


def tail(z):
    return mpmath.ncdf(-z)


CLOSED_FORMS = {
    "X ~ exponential(0.002); P(X > 14 | X > 10)": lambda: mpmath.exp(-0.008),
    "X ~ normal(0,1); P(X > 41 | X > 40)": lambda: tail(41) / tail(40),
    "X ~ normal(0,1); E[X | X > 40]": lambda: mpmath.npdf(40) / tail(40),
    "X ~ normal(0,1); P(|X| > 2 | |X| > 1)": lambda: tail(2) / tail(1),
    "X ~ normal(0,1); P(X^2 > 4)": lambda: 2 * tail(2),
    "X ~ normal(0,1); P(ln(X) > 0 | X > 0)": lambda: 2 * tail(1),
    "X ~ normal(0,1); E[exp(X)]": lambda: mpmath.exp(0.5),
    "X, Y, Z ~ normal(0,1); P(X + Y > 2Z + 1)": lambda: tail(1 / mpmath.sqrt(6)),
    "X, Y ~ normal(0,1); P(X > 0 | X + Y > 0)": lambda: 0.75,
    "X, Y ~ normal(0,1); E[max(X, Y)]": lambda: 1 / mpmath.sqrt(mpmath.pi),
    "X, Y ~ normal(0,1); E[sqrt(X^2 + Y^2)]": lambda: mpmath.sqrt(mpmath.pi / 2),
    "X ~ normal(0,1); Y ~ normal(X, 1); P(Y > 1)": lambda: tail(1 / mpmath.sqrt(2)),
    "M ~ mean(16, normal(10, sd=2)); P(M > 11)": lambda: tail(2),
    "M ~ mean(2, exponential(2)); P(M > 1)": lambda: 5 * mpmath.exp(-4),
    "M ~ mean(2, poisson(1)); P(M < 1)": lambda: 3 * mpmath.exp(-2),
    "M ~ mean(5000, poisson(1/5000)); P(M = 0)": lambda: mpmath.exp(-1),
    "M ~ max(1000, exponential(1)); E[M]": lambda: mpmath.harmonic(1000),
    "X ~ geometric(1/2); Y ~ die(1500); E[max(X, Y)]": lambda: mpmath.mpf(1501) / 2 + mpmath.mpf(2) / 1500,
    "X, Y ~ uniform(0,1); P(X^2 + Y^2 < 1)": lambda: mpmath.pi / 4,
    "X, Y ~ uniform(0,1); P(X*Y < 0.5)": lambda: (1 + mpmath.log(2)) / 2,
    "X, Y ~ uniform(0,1); P((X - 0.3)^2 + (Y - 0.7)^2 < 1e-8)": lambda: mpmath.pi / 10**8,
    "X, Y ~ die(200); E[ln(X + Y)]": lambda: (
        mpmath.fsum((200 - abs(s - 201)) * mpmath.log(s) for s in range(2, 401)) / 200**2
    ),
    "X ~ Bin(1100, 0.123456); E[1/(X + 1)]": lambda: 1 / (1101 * mpmath.mpf("0.123456")),
    "X ~ exponential(1); E[floor(X)]": lambda: 1 / (mpmath.e - 1),
    "X ~ exponential(1); E[ln(X)]": lambda: -mpmath.euler,
    "X ~ poisson(3); E[1/(X + 1)]": lambda: (1 - mpmath.exp(-3)) / 3,
    "X ~ poisson(3); E[X | X >= 1]": lambda: 3 / (1 - mpmath.exp(-3)),
    "X ~ poisson(3); P(mod(X, 2) = 0)": lambda: (1 + mpmath.exp(-6)) / 2,
    "N ~ poisson(3); X ~ exponential(1); P(X > N)": lambda: mpmath.exp(3 / mpmath.e - 3),
    "N ~ poisson(4); Y ~ binomial(N, 0.5); P(Y = 2)": lambda: 2 * mpmath.exp(-2),
    "X ~ cauchy(0,1); E[X | 0 < X < 1]": lambda: 2 * mpmath.log(2) / mpmath.pi,
    "X ~ pdf(exp(-x^2/2), -inf, inf); P(X > 2)": lambda: tail(2),
    "X ~ pdf(exp(-x^2) + exp(-(x - 1000)^2), -inf, inf); P(X > 1)": lambda: 0.5 + mpmath.erfc(1) / 4,
    "X ~ geometric(1/2); Y ~ geometric(1/2); P(1000*Y < X + 1000)": lambda: 0.5,
}


@pytest.mark.parametrize("problem", CLOSED_FORMS)
def test_closed_forms(problem):
    with mpmath.workdps(30):
        assert close(answers(calc(problem))["value"], CLOSED_FORMS[problem](), 1e-13)


def test_a_hundred_dice_are_exact():
    ways = sum((-1) ** k * math.comb(100, k) * math.comb(349 - 6 * k, 99) for k in range(42))
    assert probcli.calc("S ~ sum(100, die(6))", "P(S = 350)").exact["value"] == Fraction(ways, 6**100)


@pytest.mark.parametrize(("n", "first", "second"), [(1000, 0.5, 0.52), (2000, 0.123456, 0.13), (300, 0.01, 0.9)])
def test_two_large_binomials(n, first, second):
    k = np.arange(n + 1)
    want = stats.binom.pmf(k, n, second) @ stats.binom.sf(k, n, first)
    assert close(answers(calc(f"X ~ Bin({n}, {first}); Y ~ Bin({n}, {second}); P(X > Y)"))["value"], want, 1e-10)


def test_fifty_digits():
    with mpmath.workdps(50):
        assert output(calc("X ~ normal(0,1); E[exp(X)]", "-q", "--digits", "50")).strip() == str(mpmath.exp(0.5))


def test_a_sampled_double_integral_says_so_and_prints_only_what_holds(monkeypatch):
    monkeypatch.setattr("probcli.core.calc.methods.functions_of._MOST_NESTED", 0)
    done = run(calc("X, Y ~ uniform(0,1); E[X^Y]", "-q", "--digits", "30"))
    assert 8 < len(done.out.strip()) < 22
    assert abs(float(done.out) - math.log(2)) <= max(10 ** -(len(done.out.strip()) - 2), 2e-16)
    assert "sampled points" in done.err


def test_a_conditional_mean_has_a_value_for_each_level():
    assert document(calc("X, Y ~ die(2); E[X + Y | Y]"))["answers"]["value"] == {"1": 2.5, "2": 3.5}


@pytest.mark.parametrize(
    ("problem", "value"),
    [
        ("X ~ cauchy(0,1); E[X]", None),
        ("X ~ cauchy(0,1); Y ~ normal(0,1); E[X*Y]", None),
        ("X ~ cauchy(0,1); Y ~ die(6); Cov[X, Y]", None),
        ("M ~ mean(10, cauchy(0,1)); Var[M]", None),
        ("X ~ die(6); Corr[X, 3]", None),
        ("X ~ pareto(shape=1.5, scale=1); Var[2X]", "inf"),
        ("X ~ geometric(1/2); E[2^X]", "inf"),
        ("U ~ uniform(0, 1); X ~ normal(0, sd=1/U); E[X]", None),
    ],
)
def test_moments_that_do_not_exist(problem, value):
    assert answers(calc(problem))["value"] == value


REFUSALS = {
    "X ~ cauchy(0,1); E[abs(X)]": "diverges",
    "X ~ t(3); E[X^3]": "diverges",
    "X ~ normal(0,1); E[1/X]": "diverges",
    "X ~ lognormal(0,1); E[exp(X/1000)]": "diverges",
    "X ~ geometric(1/2); E[X*2^X]": "diverges",
    "X ~ geometric(1/2); E[(-3)^X]": "diverges",
    "X ~ poisson(2); E[factorial(X)]": "diverges",
    "X, Y ~ pareto(shape=1, scale=1); E[X - Y]": "infinite means",
    "X ~ pdf(1/x, 1, inf); E[X]": "no constant",
    "X ~ pdf(x, -1, 2); E[X]": "below 0",
    "X ~ pdf(x + C, 0, 1); E[X]": "'C' has no value",
    "X ~ discrete(0=0.5, 1=0.5); E[1/X]": "no value in some outcomes",
    "X ~ discrete(1=0.5, 2=0.4); E[X]": "0.9",
    "X ~ die(6); P(X = 1 | X > 6)": "P(X > 6) = 0",
    "X ~ normal(0,1); P(X > 0 | X = 1)": "probability 0",
    "X ~ normal(0,1); Y ~ binomial(3, X); E[Y]": "must be a probability",
    "X ~ normal(1, 4); E[X]": "sd=4",
    "X ~ normal((1, 2), 1); E[X]": "one number",
    "X ~ normal(0,1); E[inf*X]": "inf",
    "X ~ dice(6); E[X]": "Did you mean 'die'",
    "X ~ die(6); P(Y > 1)": "Choose from: X",
    "X ~ die(6); P(X > 1": "column 8",
    "X ~ die(6); P(|X > 1)": "closes an absolute value",
    "X, Y ~ die(6); P(X > 2|Y|)": "2*|X|",
    "X ~ die(6); P(X % 2 = 0)": "X mod 2",
    "X ~ die(6); P(X in [1, 3])": "0 <= X <= 1",
    "X ~ gamma(2, β=3); E[X]": "no gamma parameter",
    "X ~ die(6); P(X)": "Expected an event",
    "X ~ die(6); X > 3": "P(X > 3)",
    "X ~ die(6); X ~ die(8); E[X]": "twice",
    "X ~ die(6); E[X] = 3; Var[X]": "has a distribution",
    "X ~ die(6)": "no question",
    "C ~ coin; P(C = heads)": "H, T",
    "C ~ coin; E[C]": "labels",
    "S ~ sum(1000000000, die(6)); P(S > 5)": "limit",
    "S ~ sum(30, lognormal(0,1)); P(S > 50)": "limit of 2",
    "A, B, C ~ die(1100); P(A*B > C)": "limit",
    "P(A) = 0.7; P(B) = 0.6; P(A and B)": "from 0.3 to 0.6",
    "P(A) = 0.7; P(B) = 0.6; P(A | B)": "from 0.5 to 1",
    "P(A) = 0.3; P(C) = 0.1; P(A and B) = 0.5; P(B | A)": "other: P(A) = 0.3; P(A and B) = 0.5.",
    "P(A) = 0.3; P(B) = 0.4; exclusive(A, B); independent(A, B); P(A)": "contradict",
    "independent(A, B); P(A and B) = 0.12; P(A or B) = 0.58; P(B)": "several solutions",
    "P(A) = 30; P(not A)": "from 0 to 1",
    "P(B) = 0.1; P(B) > 0.3": "A fact is an equation",
    "Var[X] = 4; Var[Y] = 9; Var[X + Y]": "depends on Cov[X, Y], and it can be anything from 1 to 25",
    "X ~ normal(1, sd=2); E[X^1e9 | X > 1e400]": "too slowly",
    "X ~ geometric(0.001); E[1/X]": "terms of a series",
    "Var[X] = 4; Var[Y] = 9; Cov[X, Y] = 7; Var[X + Y]": "contradict",
    "E[X] = 3; E[X^2] = 4; Var[X]": "contradict",
    "E[X] = 2; E[1/X]": "say nothing",
}


@pytest.mark.parametrize("problem", REFUSALS)
def test_refusals(problem):
    assert REFUSALS[problem] in " ".join(refusal(calc(problem)).split())


def test_definitions_cannot_blow_up():
    doubling = [f"A{k + 1} = A{k} + A{k}" for k in range(40)]
    assert "limit" in refusal(["calc", "A0 ~ die(6)", *doubling, "E[A40]"])


@pytest.mark.parametrize(
    ("problem", "titles"),
    [
        ("P(A)=0.3; P(B|A)=0.5; P(B|A')=0.2; P(A|B)", ["Complement", "Total probability", "Bayes' theorem"]),
        (
            "P(A)=0.3; P(B)=0.4; independent(A,B); P(A ∪ B)",
            ["Multiplication rule for independent events", "Addition rule"],
        ),
        ("X ~ poisson(2); E[3X + 1]", ["Mean of Poisson(2)", "Linearity of expectation"]),
    ],
)
def test_the_steps_are_the_textbook_rules(problem, titles):
    assert [step["title"] for step in document(calc(problem))["steps"]] == titles


def test_few_outcomes_are_listed_and_the_method_is_named():
    assert "(5, 6, 6), (6, 5, 6), (6, 6, 5)" in output(calc("X, Y, Z ~ die(6); P(X + Y + Z = 17)"))
    text = output(calc("X, Y ~ die(6); P(X + Y = 11)"))
    assert "5 . . . . . * 6 . . . . * ." in " ".join(text.split())
    assert "By enumeration." in text


@pytest.mark.parametrize("form", ["text", "markdown", "latex"])
def test_every_kind_of_step_can_be_shown(form):
    problems = [
        "X ~ pdf(x, 0, 1); Y ~ poisson(2); E[X^2]; E[sqrt(Y)]; E[Y | Y > 1]; P(X > Y)",
        "X, Y ~ exponential(1); P(X < 2Y); P(X*Y < 1)",
        "P(A)=0.5; P(B)=0.4; P(A and B)=0.2; P((A and not B) or (B and not A) | A or B)",
    ]
    for problem in problems:
        assert "Answer" in output(calc(problem, "--format", form))


@pytest.mark.parametrize("question", ["E[sqrt(X*Y + X)]", "P(X > Y)", "E[E[X | X*Y]]"])
def test_enumeration_keeps_to_the_time_limit(question, monkeypatch):
    # Each look at this clock takes a twentieth of a second.
    clock = itertools.count()
    monkeypatch.setattr("time.process_time", lambda: next(clock) / 20)
    assert "10 seconds" in refusal(calc(f"X, Y ~ sum(200, die(6)); {question}"))


@pytest.mark.parametrize(("seconds", "refused_by"), [([2] + [0.001] * 999, None), ([0.1] * 1000, 6)])
def test_a_slow_pace_is_refused_early_but_one_pause_is_not(seconds, refused_by, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("time.process_time", lambda: sum(clock))
    tick = pacer(len(seconds))
    with pytest.raises(InputError, match="late") if refused_by else nullcontext(), time_limit(5, InputError("late")):
        for step in seconds:
            tick()
            clock.append(step)
    assert len(clock) <= refused_by if refused_by else len(clock) == 1001
