"""A reference for every family of numbers that shares no code with probcli, and random problems to put to both.

It knows only each log-density, in mpmath. A tail is that density summed or integrated, and a quantile is checked
by the tails on either side of it. For a longer run than the tests make:

    python tests/dist_reference.py --rounds 20 --largest 1e9 --digits 50
"""

import argparse
import random
import time
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import pairwise

from mpmath import exp, inf, log, loggamma, mp, mpf, pi, quad

import probcli


@cache
def beta(a, b):
    with mp.workdps(120):
        return mp.beta(a, b)


def _log_choose(n, k):
    return loggamma(n + 1) - loggamma(k + 1) - loggamma(n - k + 1)


def _normal(x, mean, sd):
    return -(((x - mean) / sd) ** 2) / 2 - log(2 * pi * sd**2) / 2


def _gamma(x, shape, rate):
    return shape * log(rate) + (shape - 1) * log(x) - rate * x - loggamma(shape)


def _t(x, df, loc, scale):
    return -(df + 1) / 2 * log(1 + ((x - loc) / scale) ** 2 / df) - log(scale * df**0.5 * beta(df / 2, 0.5))


def _f(x, m, n):
    return m / 2 * log(m * x) + n / 2 * log(n) - (m + n) / 2 * log(m * x + n) - log(x * beta(m / 2, n / 2))


# The pmf's logarithm, the ratio of P(k + 1) to P(k), and the support.
DISCRETE = {
    "bernoulli": (lambda k, p: log(p if k else 1 - p), lambda k, p: p / (1 - p), lambda p: (0, 1)),
    "binomial": (
        lambda k, n, p: _log_choose(n, k) + k * log(p) + (n - k) * log(1 - p),
        lambda k, n, p: (n - k) * p / ((k + 1) * (1 - p)),
        lambda n, p: (0, n),
    ),
    "poisson": (lambda k, m: k * log(m) - m - loggamma(k + 1), lambda k, m: m / (k + 1), lambda m: (0, inf)),
    "geometric": (lambda k, p: (k - 1) * log(1 - p) + log(p), lambda k, p: 1 - p, lambda p: (1, inf)),
    "negbinomial": (
        lambda k, r, p: _log_choose(k + r - 1, k) + r * log(p) + k * log(1 - p),
        lambda k, r, p: (k + r) * (1 - p) / (k + 1),
        lambda r, p: (0, inf),
    ),
    "hypergeometric": (
        lambda k, N, K, n: _log_choose(K, k) + _log_choose(N - K, n - k) - _log_choose(N, n),
        lambda k, N, K, n: (K - k) * (n - k) / ((k + 1) * (N - K - n + k + 1)),
        lambda N, K, n: (max(0, n + K - N), min(n, K)),
    ),
    "betabinomial": (
        lambda k, n, a, b: _log_choose(n, k) + log(beta(k + a, n - k + b) / beta(a, b)),
        lambda k, n, a, b: (n - k) * (k + a) / ((k + 1) * (n - k - 1 + b)),
        lambda n, a, b: (0, n),
    ),
    "discrete-uniform": (lambda k, a, b: -log(b - a + 1), lambda k, a, b: 1, lambda a, b: (a, b)),
}
# The density's logarithm, and the support.
CONTINUOUS = {
    "normal": (_normal, None),
    "lognormal": (lambda x, m, s: _normal(log(x), m, s) - log(x), lambda m, s: (0, inf)),
    "exponential": (lambda x, rate: log(rate) - rate * x, lambda rate: (0, inf)),
    "gamma": (_gamma, lambda a, b: (0, inf)),
    "invgamma": (lambda x, a, b: _gamma(1 / x, a, b) - 2 * log(x), lambda a, b: (0, inf)),
    "weibull": (lambda x, k, s: log(k / x) + k * log(x / s) - (x / s) ** k, lambda k, s: (0, inf)),
    "pareto": (lambda x, a, m: log(a / x) + a * log(m / x), lambda a, m: (m, inf)),
    "beta": (lambda x, a, b: (a - 1) * log(x) + (b - 1) * log(1 - x) - log(beta(a, b)), lambda a, b: (0, 1)),
    "uniform": (lambda x, a, b: -log(b - a), lambda a, b: (a, b)),
    "t": (_t, None),
    "chi2": (lambda x, df: _gamma(x, df / 2, mpf(0.5)), lambda df: (0, inf)),
    "f": (_f, lambda m, n: (0, inf)),
    "laplace": (lambda x, m, b: -abs(x - m) / b - log(2 * b), None),
    "logistic": (lambda x, m, s: -log(s * (2 + exp((x - m) / s) + exp((m - x) / s))), None),
    "cauchy": (lambda x, m, s: _t(x, mpf(1), m, s), None),
    "gumbel": (lambda x, m, s: (m - x) / s - exp((m - x) / s) - log(s), None),
}


def number(value):
    return mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else mpf(str(value))


def mass(family, values, low, high):
    """P(low ≤ X ≤ high), where the pmf or density is no higher inside than near one of the ends."""
    if family in DISCRETE:
        return _sum(*DISCRETE[family], values, low, high)
    log_density, support = CONTINUOUS[family]
    least, greatest = support(*values) if support else (-inf, inf)
    low, high = max(low, least), min(high, greatest)
    if low >= high:
        return mpf(0)
    kinks = [values[0]] if family == "laplace" and low < values[0] < high else []
    return sum(
        _integral(lambda x: log_density(x, *values), *ends, least, greatest) for ends in pairwise([low, *kinks, high])
    )


def _sum(log_pmf, ratio, support, values, low, high):
    least, greatest = support(*values)
    upwards = high >= greatest
    low, high = max(low, least), min(high, greatest)
    if low > high:
        return mpf(0)
    k = low if upwards else high
    total = term = exp(log_pmf(k, *values))
    while k != (high if upwards else low) and term > total * mp.eps:
        term, k = (term * ratio(k, *values), k + 1) if upwards else (term / ratio(k - 1, *values), k - 1)
        total += term
    return total


def _integral(log_density, low, high, least, greatest):
    """In a variable u that runs over all the reals, so that there is no pole, on panels that double in width."""
    if least == -inf:
        to_u, to_x, slope = mp.asinh, mp.sinh, mp.cosh
    elif greatest == inf:
        to_u, to_x, slope = (lambda x: log(x - least)), (lambda u: least + exp(u)), exp
    else:
        width = greatest - least
        to_u, to_x = (lambda x: log(x - least) - log(greatest - x)), (lambda u: least + width / (1 + exp(-u)))

        def slope(u):
            return width / (2 + exp(u) + exp(-u))

    def height(u):
        with mp.extraprec(int(min(2 * abs(u), 20_000)) if greatest != inf else 0):
            return exp(log_density(to_x(u))) * slope(u)

    start, end = (to_u(high), to_u(low)) if low == least else (to_u(low), to_u(high))
    side, top, step = mp.sign(end - start), height(start), mpf(2) ** -44
    while step < min(1, abs(end - start)) and 0.5 < height(start + side * step) / top < 2:
        step *= 2
    points = [start]
    while points[-1] != end and (last := height(points[-1])) * 10 ** (mp.dps - 15) > top:
        top, step = max(top, last), 2 * step
        points.append(end if abs(end - points[-1]) < step else points[-1] + side * step)
    outer = mp.dps

    def scaled(u):
        with mp.workdps(outer):
            return height(u) / top

    with mp.workdps(outer - 20):
        return abs(quad(scaled, points)) * top


def parameters(family, rng, largest):
    """Random parameters by name, with shapes and counts up to `largest`."""

    def size(low, high):
        return Fraction(f"{low * (high / low) ** rng.random():.3g}")

    def shape():
        return size(0.2, largest)

    def count(most=largest):
        return int(size(2, most))

    def place():
        return {"loc": size(0.01, 100) * rng.choice((1, -1)), "scale": size(0.01, 100)}

    p = rng.choice((size(0.02, 0.98), size(1 / largest, 0.5)))
    population, low = count() + 1, rng.randrange(-50, 50)
    return {
        "bernoulli": lambda: {"p": p},
        "binomial": lambda: {"n": count(), "p": p},
        "poisson": lambda: {"rate": shape()},
        "geometric": lambda: {"p": size(0.02, 0.98)},
        "negbinomial": lambda: {"r": shape(), "p": size(0.2, 0.98)},
        "hypergeometric": lambda: {
            "population": population,
            "successes": rng.randrange(1, population),
            "draws": rng.randrange(1, population),
        },
        # The reference adds every term of a beta-binomial, which can be flat.
        "betabinomial": lambda: {"n": count(min(largest, 1e5)), "alpha": shape(), "beta": shape()},
        "discrete-uniform": lambda: {"low": low, "high": low + count(min(largest, 1e4))},
        "normal": lambda: dict(zip(("mean", "sd"), place().values(), strict=True)),
        "lognormal": lambda: {"meanlog": size(0.01, 10), "sdlog": size(0.01, 3)},
        "exponential": lambda: {"rate": size(1 / largest, largest)},
        "gamma": lambda: {"shape": shape(), "rate": size(0.01, 100)},
        "beta": lambda: {"alpha": shape(), "beta": shape()},
        "uniform": lambda: {"low": low, "high": low + shape()},
        "t": lambda: {"df": shape(), **place()},
        "chi2": lambda: {"df": shape()},
        "f": lambda: {"df1": shape(), "df2": shape()},
        **dict.fromkeys(("invgamma", "weibull", "pareto"), lambda: {"shape": shape(), "scale": size(0.01, 100)}),
    }.get(family, place)()


def faults(family, rng, largest, digits, timings=None):
    """What probcli gets wrong about one random distribution: at a quantile, in its tail, and on a narrow interval."""
    given = parameters(family, rng, largest)
    upper = rng.random() < 0.5
    q = Fraction(rng.randrange(1, 500), 1000) / 10 ** rng.choice((0, 0, 8, 400))

    def ask(**question):
        started = time.process_time()
        answer = probcli.dist(family, **given, **question, digits=digits).value
        if timings is not None:
            timings.append((time.process_time() - started, family, given, question))
        return answer

    with mp.workdps(digits + 40):
        values, slack = (
            [number(value) for value in given.values()],
            mpf(10) ** (1 - min(digits, 16) if digits <= 17 else 1 - digits),
        )
        discrete = family in DISCRETE

        def tail(x):
            return mass(family, values, x + discrete, inf) if upper else mass(family, values, -inf, x)

        found = ask(**{"upper_quantile" if upper else "quantile": q})
        x = number(found)
        before, after = (x - 1, x) if discrete else (x - abs(x) * slack, x + abs(x) * slack)
        if not discrete and abs(x) < 1e-320:
            return
        edge = number(q) * (1 + (1 if upper else -1) * mp.eps * 10**20)
        if (tail(before) <= edge) != (not upper) or (tail(after) <= edge) != upper:
            yield family, given, q, upper, found

        start = found if discrete else Decimal(f"{Decimal(str(found)):.13e}")
        end = start + 1 if discrete else Fraction(start) + abs(Fraction(start)) / 10**13
        x = number(start)
        log_density = (DISCRETE | CONTINUOUS)[family][0]
        wanted = [
            ({"gt" if upper else "le": start}, tail(x)),
            ({"between": [start, end]}, mass(family, values, x, number(end))),
        ]
        if discrete or 0 < wanted[0][1] < 0.9:
            wanted.append(({"at": start}, exp(log_density(x, *values))))
        for question, want in wanted:
            if abs(number(got := ask(**question)) - want) > want * slack:
                yield family, given, question, got, want


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    for name, default in {"rounds": 5, "largest": 1e9, "digits": 17, "seed": 1}.items():
        options.add_argument(f"--{name}", type=type(default), default=default)
    run, times = options.parse_args(), []
    generator = random.Random(run.seed)
    wrong = 0
    for name in [*DISCRETE, *CONTINUOUS] * run.rounds:
        for fault in faults(name, generator, run.largest, run.digits, times):
            wrong += 1
            print(*fault, flush=True)
    times.sort(key=lambda timing: timing[0])
    print(f"{wrong} wrong of {len(times)}; median {times[len(times) // 2][0] * 1000:.1f} ms; slowest: {times[-1]}")
