"""Markov chains, against textbook values and against brute force on random chains."""

import math
import random
import re
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import product

import pytest
import sympy
from support import answers, close, document, exact, flatten, output, refusal

import probcli
from probcli.core.formula.expr import Call, Expr, evaluate, symbols
from probcli.core.markov import equations, long_run
from probcli.core.numeric.numbers import is_lettered
from probcli.core.solution.blocks import Phrase, Step, Table

F = Fraction
OZ = "markov --matrix '1/2,1/4,1/4; 1/2,0,1/2; 1/4,1/4,1/2' --states rain,nice,snow"
WEATHER = "markov --matrix '0.9,0.1; 0.5,0.5' --states sun,rain"


def random_matrix(seed, most=7):
    """Sparse, so that it is often reducible or periodic."""
    draws = random.Random(seed)
    size = draws.randint(2, most)
    rows = []
    for _ in range(size):
        weights = {j: draws.randint(1, 4) for j in draws.sample(range(size), draws.choice([1, 2, 2, min(3, size)]))}
        rows.append([F(weights.get(j, 0), sum(weights.values())) for j in range(size)])
    return rows


def times(left, right):
    columns = list(zip(*right, strict=True))
    return [[sum(a * b for a, b in zip(row, column, strict=True)) for column in columns] for row in left]


def powers(matrix, count):
    """P⁰, P¹, …"""
    found = [[[int(i == j) for j in range(len(matrix))] for i in range(len(matrix))]]
    for _ in range(count):
        found.append(times(found[-1], matrix))
    return found


def far_ahead(matrix):
    """Pⁿ and I + P + … + Pⁿ⁻¹ for n = 2²², in floats."""
    power, total = [[float(p) for p in row] for row in matrix], powers(matrix, 0)[0]
    for _ in range(22):
        total = [[a + b for a, b in zip(*rows, strict=True)] for rows in zip(total, times(power, total), strict=True)]
        power = times(power, power)
    return power, total


def named(matrix):
    return {"matrix": matrix, "states": range(len(matrix))}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (OZ, {"stationary.nice": F(1, 5), "return_time.rain": F(5, 2), "limit.snow.rain": F(2, 5), "period": 1}),
        (f"{OZ} --start rain --steps 3", {"after.rain": F(13, 32), "after.snow": F(25, 64)}),
        (f"{OZ} --hit rain", {"time.nice": F(8, 3), "visits.snow.nice": F(2, 3), "absorption.snow.rain": 1}),
        (f"{OZ} --hit rain --start nice=1/2,snow=1/2", {"overall.time": 3}),
        (f"{WEATHER} --hit rain --start sun --steps 3", {"after.rain": F(271, 1000)}),
        (f"{WEATHER} --steps 2", {"power.sun.rain": F(14, 100)}),
        (f"{WEATHER} --path sun,sun,rain", {"probability": F(9, 100)}),
        (f"{WEATHER} --path sun,rain --start sun", {"probability": F(1, 10)}),
        (f"{WEATHER} --path sun,rain --start 0.3,0.7", {"probability": F(3, 100)}),
        ("markov --pattern HTH", {"time.start": 10}),
        ("markov --pattern HHT --pattern THH", {"absorption.start.THH": F(3, 4)}),
        ("markov --pattern HT --pattern HTH", {"absorption.start.HTH": 0}),
        ("markov --pattern 66 --probs 6=1/6,other=5/6", {"time.start": 42}),
        ("markov --pattern HH --steps 5", {"after.HH": F(19, 32)}),
        ("markov --walk 0..10 --p 0.4", {"absorption.5.10": F(32, 275), "time.5": F(211, 11)}),
        ("markov --walk -3..7", {"absorption.0.7": F(3, 10), "time.0": 21}),
        ("markov --walk 0..199 --p 1/3 --hit 0,199", {"absorption.9.199": F(2**9 - 1, 2**199 - 1)}),
        ("markov --data a,b,a,a,b,b,a", {"transition.a.b": F(2, 3), "transition.b.b": F(1, 3)}),
        ("markov --matrix '0.9,0.1; 0.5,0.5' --states 0..1", {"stationary.0": F(5, 6), "stationary.1": F(1, 6)}),
        ("markov --data a,a,b --epsilon 1/2 --states a,b,c", {"transition.a.c": F(1, 7), "transition.b.a": F(1, 3)}),
    ],
)
def test_textbook_problems(command, expected):
    asked = " ".join(f"--get {name}" for name in expected)
    printed = output(f"{command} {asked} --exact").split()
    assert list(map(F, printed)) == list(expected.values())


@pytest.mark.parametrize("seed", range(60))
def test_the_long_run_is_that_of_the_powers(seed):
    matrix = random_matrix(seed)
    found, states = probcli.markov(**named(matrix)).answers, range(len(matrix))
    steps = powers(matrix, 3 * len(matrix))
    leads = [[any(power[i][j] for power in steps) for j in states] for i in states]
    recurrent = [i for i in states if all(leads[j][i] for j in states if leads[i][j])]
    periods = {math.gcd(*(n for n, power in enumerate(steps) if power[i][i])) for i in recurrent}
    assert found["irreducible"] == all(map(all, leads))
    assert [i for i in states if found["recurrent"][str(i)]] == recurrent
    assert found["period"] == (min(periods) if len(periods) == 1 else None)
    assert ("stationary" in found) == all(leads[i][j] for i in recurrent for j in recurrent)
    assert ("limit" in found) == (periods == {1})

    power, total = far_ahead(matrix)
    for i, j in product(states, states):
        assert (found["class"][str(i)] == found["class"][str(j)]) == (leads[i][j] and leads[j][i])
        if "limit" in found:
            assert found["limit"][str(i)][str(j)] == pytest.approx(power[i][j], abs=1e-7)
        if "stationary" in found:
            assert found["stationary"][str(j)] == pytest.approx(total[i][j] / 2**22, abs=1e-4)
    for i in states:
        assert 1 / found["return_time"][str(i)] == pytest.approx(total[i][i] / 2**22, abs=1e-4)


@pytest.mark.parametrize("seed", range(60))
def test_hitting_is_that_of_the_stopped_chain(seed):
    matrix = random_matrix(seed)
    states = range(len(matrix))
    targets = random.Random(seed).sample(states, 1 + (len(matrix) > 3))
    found = probcli.markov(**named(matrix), hit=targets).answers
    power, total = far_ahead([[int(i == j) for j in states] if i in targets else matrix[i] for i in states])
    others = [i for i in states if i not in targets]

    def mean(count):
        return pytest.approx(count, rel=1e-6) if count < 1e4 else math.inf

    for i in others:
        assert found["time"][str(i)] == mean(sum(total[i][j] for j in others))
        assert found["visits"][str(i)] == {str(j): mean(total[i][j]) for j in others}
        assert found["absorption"][str(i)] == {str(j): pytest.approx(power[i][j], abs=1e-7) for j in targets}


@pytest.mark.parametrize("seed", range(12))
def test_steps_are_exact(seed):
    matrix, steps = random_matrix(seed, most=15), 3 * seed
    found = probcli.markov(**named(matrix), start=0, steps=steps).exact["after"]
    row = powers(matrix, 0)[0][:1]
    for _ in range(steps):
        row = times(row, matrix)
    assert list(found.values()) == row[0]


@pytest.mark.parametrize("seed", range(8))
def test_flint_and_substitution_agree(seed, monkeypatch):
    matrix = random_matrix(seed, most=30)
    with_flint = probcli.markov(matrix=matrix, hit=[1, 2] if len(matrix) > 2 else 1).exact
    monkeypatch.setattr(equations, "_suits_matrices", lambda *_: False)
    assert probcli.markov(matrix=matrix, hit=[1, 2] if len(matrix) > 2 else 1).exact == with_flint


def test_a_billion_steps():
    assert exact("markov --matrix '0,1,0; 0,0,1; 1,0,0' --start 1 --steps 1000000000")["after.2"] == 1
    found = output("markov --matrix '1-1e-9,1e-9; 0,1' --start 1 --steps 1e9 --get after.1 --digits 40")
    with localcontext(prec=60):
        assert close(found.strip(), (1 - Decimal("1e-9")) ** 10**9, rel=1e-39)
    found = output("markov --matrix '1/2,1/2; 0,1' --start 1 --steps 1e6 --get after.1")
    assert close(found.strip(), Decimal(2) ** -(10**6))


@pytest.mark.parametrize("seed", range(15))
def test_a_race_is_won_as_the_sequences_say(seed):
    draws = random.Random(seed)
    length = draws.randint(2, 4)
    patterns = draws.sample(["".join(run) for run in product("HT", repeat=length)], draws.randint(1, 3))
    won = dict.fromkeys(patterns, 0)
    for tosses in map("".join, product("HT", repeat=8)):
        if first := re.search("|".join(patterns), tosses):
            won[first[0]] += F(1, 3) ** tosses.count("H") * F(2, 3) ** tosses.count("T")
    after = probcli.markov(pattern=patterns, probs="H=1/3,T=2/3", steps=8).exact["after"]
    assert {pattern: after[pattern] for pattern in patterns} == won


def test_reversibility():
    assert answers("markov --matrix '0,1,0; 1/4,1/4,1/2; 0,1,0'")["reversible"] is True
    assert answers("markov --matrix '0,2/3,1/3; 1/3,0,2/3; 2/3,1/3,0'")["reversible"] is False


def relations(cell):
    """The equations in a cell of a table, each as the list of its sides."""
    if isinstance(cell, Phrase) and cell.template == "{} = {}":
        yield [*cell.parts[0].args, cell.parts[1]]
    elif isinstance(cell, Call) and cell.name == "=":
        yield cell.args
    elif isinstance(cell, Call) and cell.name == "⇒":
        for side in cell.args:
            yield from relations(side)


@pytest.mark.parametrize("seed", range(40))
def test_every_equation_that_is_shown_holds(seed):
    matrix = random_matrix(seed)
    result = probcli.markov(matrix=matrix, states=list("abcdefg")[: len(matrix)], hit="a")
    found = result.exact
    values = {f"π({state})": share for state, share in (found.get("stationary") or found["class_stationary"]).items()}
    values |= {f"t({state})": time for state, time in found.get("time", {}).items()} | {"t(a)": 0, "h(a)": 1}
    values |= {f"h({state})": ends["a"] for state, ends in found["absorption"].items()}
    blocks = result.solution.blocks()
    cells = [row[-1] for block in blocks if isinstance(block, Table) for row in block.rows]
    cells += [block.formula[0] for block in blocks if isinstance(block, Step)]
    checked = [{evaluate(side, values) for side in sides} for cell in cells for sides in relations(cell)]
    assert all(len(sides) == 1 for sides in checked)
    assert checked or all(max(row) == 1 for row in matrix)


@pytest.mark.parametrize(("p", "start"), [("1/2", 3), ("2/5", 1), ("0.9", 6)])
def test_the_formulas_of_ruin_give_the_answers(p, start):
    steps = [b for b in probcli.markov(walk="0..7", p=p, start=start).solution.blocks() if isinstance(b, Step)]
    worked = [step for step in steps if step.value is not None]
    assert len(worked) == (2 if p == "1/2" else 3)
    for step in worked:
        links = [*step.formula[1:], *step.working]
        assert {link.value for link in links if isinstance(link, Expr)} == {step.value}
        assert not symbols(links[-1])


@pytest.mark.parametrize(
    ("command", "name", "formula"),
    [
        ("--matrix '1-a,a; b,1-b'", "stationary.1", "b/(a + b)"),
        ("--matrix '1-a,a; b,1-b' --hit 2", "time.1", "1/a"),
        ("--matrix '1-a,a; b,1-b' --start 1 --steps 4", "after.1", "(b + a*(1 - a - b)**4)/(a + b)"),
        ("--matrix '1-theta,theta; 1,0' --path 1,1,2", "probability", "θ*(1 - θ)"),
        ("--matrix '1-p(1-p),p(1-p); 1,0'", "return_time.1", "1 + p - p**2"),
        ("--matrix '0.9,0.1; 0.5,0.5' --start p,1-p --steps 1", "after.1", "1/2 + 2*p/5"),
        ("--pattern HH --probs H=p,T=1-p", "time.start", "1/p + 1/p**2"),
        ("--walk 0..5 --p p", "absorption.2.5", "(1 - ((1 - p)/p)**2)/(1 - ((1 - p)/p)**5)"),
        ("--matrix 'exp(-1),1-exp(-1); 1,0'", "stationary.1", "1/(2 - exp(-1))"),
    ],
)
def test_formulas(command, name, formula):
    found = flatten(document(f"markov {command}")["formulas"])[name]
    assert sympy.simplify(sympy.sympify(found) - sympy.sympify(formula)) == 0


def test_a_formula_says_where_it_holds_and_a_false_one_is_refused(monkeypatch):
    assert "hold where 0 < a < 1, 0 < b < 1 − a" in output("markov --matrix '1-a-b,a,b; 1,0,0; 1,0,0'")
    monkeypatch.setattr(long_run, "tidy", lambda value: value * value if is_lettered(value) else value)
    with pytest.raises(probcli.InputError, match="failed its check"):
        probcli.markov(matrix="1-a,a; b,1-b")


@pytest.mark.parametrize(
    "text",
    [
        "sun,rain\n0.9,0.1\n0.5,0.5\n",
        ",sun,rain\nrain,0.5,0.5\nsun,90%,10%\n",
        "sun,9/10,1/10\nrain,1/2,1/2\n",
        ";sun;rain\nsun;0,9;0,1\nrain;0,5;0,5\n",
        "today,sun,rain,Total\nsun,18,2,20\nrain,5,5,10\nTotal,23,7,30\n",
        "from,to,count\nsun,sun,10\nsun,rain,2\nrain,sun,5\nrain,rain,5\nsun,sun,8\n",
        "p,to,from\n0.9,sun,sun\n0.1,rain,sun\n0.5,sun,rain\n0.5,rain,rain\n",
        "sun sun 0.9\nsun rain 0.1\nrain sun 0.5\nrain rain 0.5\n",
        "weather\n" + "sun\n" * 10 + "rain\nrain\nsun\nNA\nsun\n",
    ],
)
def test_layouts_of_a_file(text):
    assert exact("markov", text)["stationary.sun"] == F(5, 6)


def test_the_readers_options():
    diary = "who,day,mood\n" + "".join(
        f"{who},{day},{mood}\n" for who in "xy" for day, mood in enumerate(who + "ab?ba")
    )
    found = document("markov -c mood --where 'who = x' --na '?'", diary)
    assert found["exact"]["transition"]["b"] == {"x": "0", "a": "1", "b": "0"}
    assert "No move is counted across a missing value." in found["notes"]
    assert answers("markov --no-header", "1-a,a\nb,1-b\n")["stationary.1"] == "b/(a + b)"


def test_python_takes_rows_arrays_and_dicts():
    import numpy as np

    assert probcli.markov(matrix=np.full((3, 3), 1 / 3)).exact["stationary"]["2"] == F(1, 3)
    assert probcli.markov(matrix={"a": {"a": 0.9, "b": 0.1}, "b": {"a": 1}}).exact["stationary"]["b"] == F(1, 11)
    assert probcli.markov(data=[0, 1, 0, 0], start={0: 1}, steps=1).value == {"0": 0.5, "1": 0.5}


def test_the_working_is_only_what_the_question_needs():
    balance, hit = output(OZ), output(f"{OZ} --hit rain")
    assert "π(nice) = (1/4)·π(rain) + (1/4)·π(snow)" in balance and "return" not in balance
    assert "t(nice) = 1 + (1/2)·t(rain) + (1/2)·t(snow)" in hit and "π" not in hit and "visits" not in hit
    assert "Fundamental matrix" in output(f"{OZ} --hit rain --explain visits")
    assert "The distribution over time, from rain" in output(f"{OZ} --full")
    assert "has period 2" in (periodic := output("markov --matrix '0,1; 1,0'")) and "no limit" in periodic
    assert "in 2 or 3 steps" in output("markov --matrix '0,1,0; 1/2,0,1/2; 1,0,0'")


@pytest.mark.parametrize(
    ("command", "stdin", "message"),
    [
        ("--matrix '0.9,0.5; 0.1,0.5'", "", "row 1 sums to 1.4. The columns do sum to 1"),
        ("--matrix '0.33,0.66; 1,0'", "", "as fractions"),
        ("--matrix 'p,q; q,p'", "", "sums to p + q"),
        ("--matrix '1.5,-0.5; 0,1'", "", "Row 1 has -0.5"),
        ("--matrix 'a,-a,1; 0,0,1; 1,0,0'", "", "No values of the letters"),
        ("--matrix 'sun,1; 1,0'", "", "neither a number nor a letter"),
        ("--walk 0..6 --p 'p<1'", "", "'<' cannot be used"),
        ("--matrix 0.5,0.5", "", "must be square"),
        ("--matrix '0,1; 1,0' --states a,b,c", "", "3 names"),
        ("--matrix '0,1; 1,0' --start 3 --steps 1", "", "no state '3'"),
        ("--matrix '0,1; 1,0' --start 1=0.5 --steps 1", "", "--start must sum to 1"),
        ("--matrix '0,1; 1,0' --start 2 --path 1,2", "", "must begin with"),
        ("--matrix '0,1; 1,0' --hit 1,2", "", "every state"),
        ("--matrix '0,1; 1,0' --steps 1e16", "", "limit"),
        ("--matrix '1-a,a; 1,0' --start 1 --steps 1000", "", "limit"),
        ("--matrix '0,1; 1,0' --walk 0..3", "", "--walk cannot be used with --matrix"),
        ("--walk 0..1e9", "", "limit of 500 states"),
        ("--walk 3..4", "", "at least 2 apart"),
        ("--pattern HH --pattern THH", "", "same trial"),
        ("--pattern HH --probs H=0,T=1", "", "never appears"),
        ("--pattern 66", "", "--probs"),
        ("--data a,a,b", "", "No move from 'b'"),
        ("", "from,to,p\na,b,1\n", "no move from 'b'"),
        ("", "from,to,p\na,a,0.5\na,a,0.5\n", "line 3"),
        ("", ",a,b\na,0.5,\nb,1,0\n", "line 2, column b"),
        ("", ",a,b\na,0,1\nc,1,0\n", "The rows are a, c"),
        ("", ",a,b,Total\na,3,1,5\nb,1,1,2\n", "not the sum of its row"),
        ("", "day,weather\n1,a\n2,b\n3,a\n", "with -c"),
        ("--epsilon 1", "0.5,0.5\n1,0\n", "holds probabilities"),
    ],
)
def test_refusals(command, stdin, message):
    assert message in refusal(f"markov {command}", stdin)
