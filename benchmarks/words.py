"""`classify` on text against scikit-learn, and `smooth` on a million types. Run as `python benchmarks/words.py`."""

import random
import shlex
import subprocess
import sys
import tempfile
from itertools import accumulate
from pathlib import Path

from harness import PROBCLI, PYTHON, available, measure, once, report

TRAIN_ROWS, TEST_ROWS, WORDS, TYPES = 5_000, 1_500, 8_000, 1_000_000

PEER = r"""
import csv, sys
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

(labels, texts), (_, unread) = (zip(*list(csv.reader(open(path)))[1:]) for path in sys.argv[2:])
words = CountVectorizer(token_pattern=r"\w+")
model = {"multinomial": MultinomialNB, "bernoulli": BernoulliNB}[sys.argv[1]]().fit(words.fit_transform(texts), labels)
for row, label in enumerate(model.predict(words.transform(unread)), 1):
    print(row, label, sep="\t")
"""


def write_messages(train: Path, test: Path) -> None:
    """Both classes draw from Zipf's law, each with its own random leanings."""
    chance = random.Random(1)
    words = [f"w{rank}" for rank in range(WORDS)]
    tastes = {
        label: list(accumulate(chance.lognormvariate(0, 0.5) / (rank + 1) for rank in range(WORDS)))
        for label in ("ham", "spam")
    }
    for path, rows in ((train, TRAIN_ROWS), (test, TEST_ROWS)):
        lines = (
            f"{label},{' '.join(chance.choices(words, cum_weights=tastes[label], k=chance.randint(3, 30)))}\n"
            for label in chance.choices(list(tastes), (4, 1), k=rows)
        )
        path.write_text("label,text\n" + "".join(lines))


def classify(folder: Path) -> None:
    paths = folder / "train.csv", folder / "test.csv"
    write_messages(*paths)
    train, test = (shlex.quote(str(path)) for path in paths)
    for model in ("multinomial", "bernoulli"):
        options = f"--label label --text-column text --model {model} --get predictions"
        commands = {
            "ours": f"{PROBCLI} classify {train} --test {test} {options} 2>/dev/null",
            "theirs": f"{PYTHON} -c {shlex.quote(PEER)} {model} {train} {test}",
        }
        ours, theirs = (subprocess.check_output(command, shell=True).splitlines() for command in commands.values())
        if ours != theirs or len(ours) != TEST_ROWS:
            sys.exit(f"The {model} predictions differ from scikit-learn's.")
        costs = measure(commands, runs=5)
        report(f"classify {model} / scikit-learn, same labels", costs["ours"].seconds, costs["theirs"].seconds, 1)


def smooth(folder: Path) -> None:
    path = folder / "types.csv"
    path.write_text("word,count\n" + "".join(f"w{rank},{2 * TYPES // rank - 1}\n" for rank in range(1, TYPES + 1)))
    for method in ("additive", "simple-good-turing"):
        for form in ("--format text", "-q", "--json", "--format csv"):
            cost = once(f"{PROBCLI} smooth {shlex.quote(str(path))} --method {method} {form}")
            what = f"smooth {method} {form}, 10⁶ types"
            print(f"{what:<52} {cost.seconds:7.3f} s, {cost.cpu_seconds:.1f} s of CPU, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if available("sklearn", module=True):
            classify(Path(scratch))
        smooth(Path(scratch))
