"""Whatever the options, only an answer or a clear refusal comes out. A fault raises, as `run` sets PROBCLI_DEBUG."""

import json
import re
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import flatten, run

import probcli
from probcli.cli.build import options_of, spellings

TABLE = "g,x,y,n\na,1.5,0,2\na,2,1,1\nb,4,0,3\nb,7,1,1\na,3,1,2\nb,0.5,0,4\n"
GRID = "X\\Y,0,1\n1,0.1,0.3\n2,0.4,0.2\n"
PROBLEMS = {
    "bayes": [
        "--prior 0.01 --sens 0.99 --spec 0.95 --result +,-",
        "--prior 0.1 --likelihood 0.9 --evidence 0.3",
        "--prior 0.3 --lr 8",
        "--prior a=0.5,b=0.5 --likelihood 0.1,0.2",
        "--tp 7 --fp 2 --fn 1 --tn 15 --prior 0.02 --level 0.9",
        "--sens 0.9 --spec 0.8 --solve prior --target 0.5",
    ],
    "dist": [
        "binomial --n 10 --p 0.3 --le 3",
        "poisson --rate 3 --quantile 0.9",
        "geometric --p 0.2 --between 2,5",
        "negbinomial --r 3 --p 0.4 --gt 2 --approx normal",
        "hypergeometric --population 50 --successes 5 --draws 10 --at 1",
        "betabinomial --n 9 --alpha 2 --beta 3",
        "normal --mean 3 --sd 2 --within 1,2",
        "lognormal --meanlog 0 --sdlog 1 --upper-quantile 0.1",
        "gamma --shape 2 --rate 3",
        "beta --alpha 2 --beta 5 --quantile 0.3",
        "t --df 3 --ge 2",
        "f --df1 3 --df2 9 --at 1",
        "weibull --shape 2 --scale 3",
        "pareto --shape 2 --scale 1 --lt 4",
        "gumbel --loc 0 --scale 1 --le 1",
        "uniform --low 0 --high 3 --sample 3 --seed 1",
        "multinomial --n 3 --probs 0.5,0.5 --at 1,2",
        "dirichlet --alpha 2,3 --at 0.5,0.5",
        "mvnormal --mean 0,0 --cov 2,1;1,2 --at 1,0",
    ],
    "mle": [
        "gaussian -c x --by g --level 0.9",
        "bernoulli --successes 7 --trials 10 --compare p=0.5",
        "poisson --events 11 --exposure 2",
        "gamma --data 1,2,4 --fix rate=1",
        "weibull -c x --observed y",
        "cauchy --data 1,2,4,9",
        "negbinomial --counts 0=9,1=4,7=2",
        "categorical --counts a=5,b=3",
        "uniform --data 1,2,4",
        "linear --y x --x n --degree 2",
        "logistic --y y --x x --weights n",
    ],
    "map": [
        "bernoulli --successes 7 --trials 10 --prior beta(2,2) --ask P(p<0.5)",
        "bernoulli --successes A=3,B=5 --trials 10,10 --prior flat",
        "gaussian --data 1,2,3 --fix sd=1 --prior laplace(0,1)",
        "gaussian --data 1,2,6 --prior jeffreys",
        "poisson --data 4,7 --prior gamma(2,rate=1)",
        "categorical --counts a=3,b=0 --prior dirichlet(2)",
        "linear --y x --x n,y --lasso 1 --noise-sd 2",
        "logistic --y y --x x --ridge 1",
    ],
    "smooth": [
        "--counts a=3,b=0 --epsilon 1 --categories 4",
        "--counts a=3,b=1,c=1,d=2 --method simple-good-turing",
        "--counts a=3,b=1 --method witten-bell --categories 5",
        "--tradeoff --p 0.7 --n 10 --epsilon 0,1",
    ],
    "moments": ["--values 1,2,3 --probs 0.2,0.3,0.5 --of 2*x+3", "-c x,y --by g --pca", "--data 1,2,4 --quantiles 0.5"],
    "joint": ["--ask P(X=1|Y=0)", "--ask E[X*Y+2]"],
    "calc": [
        "X,Y~die(6) P(X+Y>=10|X>3)",
        "S~sum(10,die(6)) Var[2*S+1]",
        "X~normal(1,sd=2) E[X^2|X>1]",
        "X~pdf(x^2,0,1) P(X<0.5)",
        "X~poisson(2) E[1/(X+1)]",
        "P(A)=0.3 P(B|A)=0.4 P(B)=0.5 P(A|B)",
    ],
    "classify": ["--label g --features x,n --predict 1,2", "--label y --text-column g --predict a --epsilon 1"],
}
NUMBERS = ["0", "1", "-1", "2", "0.5", "1/3", "1000", "1e9", "1e30", "1e-30", "1e400", "1e-400", "1e999999999"]
NUMBERS += ["1e-999999999", "0.999999999999999999999", "sqrt(2)", "sqrt(2)/2", "inf", "nan"]
WORDS = [*NUMBERS, "", " ", "x", "g", "a=1", "1,1", "1,2,3", "0,0", "9^9^9^9", "(", "[red]\x1b", "flat", "n=1..3"]
FORMS = ["", "-q", "--brief", "--json", "--format latex", "--format markdown", "--format csv", "--digits 50"]


@st.composite
def command_lines(draw, name):
    """A sound problem with some of its numbers or options disturbed."""
    words = draw(st.sampled_from(PROBLEMS[name])).split()
    options = options_of(getattr(probcli, name))
    extras = [(spellings(key, o)[0].split("/")[0], o.kind) for key, o in options.items() if "argument" not in o.kind]
    for change in draw(st.lists(st.sampled_from(["number"] * 4 + ["word", "add", "drop"]), min_size=1, max_size=3)):
        at = draw(st.integers(0, len(words) - 1))
        numbers = [(i, m) for i, word in enumerate(words) for m in re.finditer(r"(?<![\w.])[\d.]+(?!\w)", word)]
        if change == "number" and numbers:
            at, match = draw(st.sampled_from(numbers))
            words[at] = words[at][: match.start()] + draw(st.sampled_from(NUMBERS)) + words[at][match.end() :]
        elif change == "add":
            flag, kind = draw(st.sampled_from(extras or [("--exact", "flag")]))
            words += [flag] if kind == "flag" else [flag, draw(st.sampled_from(WORDS))]
        elif change == "drop" and len(words) > 2:
            del words[at : at + 2]
        elif not words[at].startswith("-"):
            words[at] = draw(st.sampled_from(WORDS))
    return [name, *words, *draw(st.sampled_from(FORMS)).split()]


def check(arguments):
    done = run(arguments, GRID if arguments[0] == "joint" else TABLE)
    assert done.status in (0, 2), shlex.join(arguments)
    assert "\x1b" not in done.out + done.err
    if done.status == 2:
        assert done.err.startswith("Error: ") and not done.out
    elif not any("nan" in word for word in arguments):
        assert not re.search(r"\bnan\b", done.out, re.I)
    if done.status == 0 and "--json" in arguments:
        for name, value in flatten(json.loads(done.out)["answers"]).items():
            if re.match(r"(probability|posterior|accuracy|p_highest|smoothed|marginal)\b", name):
                assert value is None or 0 <= float(value) <= 1


@pytest.mark.parametrize("name", probcli.COMMANDS)
def test_the_problems_are_sound(name):
    for problem in PROBLEMS[name]:
        assert run([name, *problem.split()], GRID if name == "joint" else TABLE).status == 0, problem


@pytest.mark.parametrize("name", probcli.COMMANDS)
@settings(max_examples=settings().max_examples // 2)
@given(data=st.data())
def test_an_answer_or_a_refusal(name, data):
    check(data.draw(command_lines(name)))
