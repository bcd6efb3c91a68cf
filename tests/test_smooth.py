"""`probcli smooth`, against fractions by hand, enumeration, and Gale and Sampson's method written plainly."""

import math
import random
from collections import Counter
from fractions import Fraction as F

import pytest
from scipy import stats
from support import answers, close, document, exact, output, refusal, run

import probcli

CATCH = "carp=10,perch=3,pike=2,trout=1,salmon=1,eel=1"
METHODS = ("additive", "good-turing", "simple-good-turing", "witten-bell")


def zipf(seed, types=400, draws=1500):
    chance = random.Random(seed)
    power = chance.uniform(0.8, 1.5)
    words = chance.choices(range(types), [(rank + 1) ** -power for rank in range(types)], k=draws)
    return Counter(f"w{word}" for word in words)


def gale_sampson(counts):
    """The probability for each count, and how many of the counts took Turing's estimate."""
    size = Counter(counts.values())
    seen, n = sorted(size), sum(counts.values())
    z = []
    for i, r in enumerate(seen):
        below = seen[i - 1] if i else 0
        above = seen[i + 1] if i + 1 < len(seen) else 2 * r - below
        z.append(2 * size[r] / (above - below))
    slope = stats.linregress([math.log(r) for r in seen], [math.log(value) for value in z]).slope
    adjusted, used, switched = {}, 0, False
    for r in seen:
        y = (r + 1) * ((r + 1) / r) ** slope
        x = (r + 1) * size[r + 1] / size[r]
        sd = math.sqrt((r + 1) ** 2 * size[r + 1] / size[r] ** 2 * (1 + size[r + 1] / size[r]))
        switched = switched or not size[r + 1] or abs(x - y) <= 1.96 * sd
        adjusted[r], used = (y, used) if switched else (x, used + 1)
    scale = (1 - size[1] / n) / math.fsum(size[r] * adjusted[r] for r in seen)
    return {r: scale * adjusted[r] for r in seen}, used


def test_laplace_rescues_a_zero():
    found = exact("smooth --counts bitcoin=0,meeting=6,lunch=4")
    assert found == {
        "smoothed.bitcoin": F(1, 13),
        "smoothed.meeting": F(7, 13),
        "smoothed.lunch": F(5, 13),
        "mle.bitcoin": 0,
        "mle.meeting": F(3, 5),
        "mle.lunch": F(2, 5),
        "n": 10,
        "k": 3,
        "unseen": F(1, 13),
        "unseen_mass": F(1, 13),
    }


def test_working_shows_the_formula_and_the_prior():
    text = " ".join(output("smooth --full --counts a=3,b=0 --epsilon 0.5").split())
    assert "(nᵢ + ε)/(n + kε) = (3 + 0.5)/(3 + 2·0.5)" in text
    assert "mean under a Dirichlet(ε = 0.5)" in text
    assert "Dirichlet(ε + 1 = 1.5)" in text


def test_unseen_categories_are_those_listed_with_zero_and_those_not_listed():
    found = exact("smooth --counts a=3,b=1,c=0 --categories 10 --epsilon 1/2")
    assert (found["smoothed.a"], found["unseen"], found["unseen_mass"]) == (F(7, 18), F(1, 18), F(8, 18))


def test_nothing_is_added_to_the_vocabulary_unasked():
    found = answers("smooth --counts a=3,b=1")
    assert (found["k"], found["unseen"], found["unseen_mass"]) == (2, None, 0)


def test_no_observations_give_the_prior_and_no_mle():
    found = answers("smooth --counts a=0,b=0")
    assert (found["smoothed.a"], found["mle.a"]) == (0.5, None)


@pytest.mark.parametrize("seed", range(5))
def test_additive_is_the_dirichlet_posterior_mean(seed):
    counts, epsilon = zipf(seed, 12, 30), random.Random(seed).choice([0.01, 0.5, 3])
    found = probcli.smooth(counts=counts, epsilon=epsilon, categories=15).answers
    mean = stats.dirichlet.mean([count + epsilon for count in [*counts.values(), *[0] * (15 - len(counts))]])
    assert [*found["smoothed"].values(), found["unseen"]] == pytest.approx(mean[: len(counts) + 1], rel=1e-13)


@pytest.mark.parametrize(
    ("options", "piped"),
    [
        ("", "word,count\na,3\nb,1\n"),
        ("", "Count\tword\n2\ta\n1\tb\n1\ta\n"),
        ("", "      3 a\n      1 b\n"),
        ("", "word\na\na\nb\na\n"),
        ("", "word,freq,length\na,3,7\nb,1,9\n"),
        ("-c word", "word,count\na,3\nb,1\n"),
        ("-c word", "word,price\na,5\na,7\nb,2\na,9\n"),
        ("--weights hits", "word,hits,misses\na,3,0\nb,1,5\n"),
        ("--text", "A, a; b... a!\n"),
        ("--text --tokens chars", "aAba"),
        ("--data a,b,a,a", ""),
    ],
)
def test_every_form_of_input(options, piped):
    assert output(f"smooth {options} -q --exact", piped) == "a\t2/3\nb\t1/3\n"


def test_numbers_may_be_labels():
    assert output("smooth -q --exact", "face,count\n1,3\n6,1\n") == "1\t2/3\n6\t1/3\n"
    assert output("smooth -q --exact", "face\n1\n1\n6\n1\n") == "1\t2/3\n6\t1/3\n"


def test_a_column_taken_for_counts_is_noted():
    done = run("smooth -q --exact", "word,hits\na,3\nb,1\n")
    assert done.out == "a\t2/3\nb\t1/3\n"
    assert "hits is taken as counts" in done.err


def test_chinese_by_characters():
    assert exact("smooth --text --tokens chars", "好好学习，天天向上。")["smoothed.好"] == F(3, 14)


def test_each_group_has_its_own_estimate():
    piped = "shop,item,count\nx,tea,3\nx,jam,1\ny,tea,2\n"
    found = exact("smooth --by shop --categories 2", piped)
    assert (found["groups.x.smoothed.tea"], found["groups.y.unseen"]) == (F(2, 3), F(1, 4))
    assert "not over all 2 categories" in run("smooth --by shop -q", piped).err


def test_good_turing_keeps_a_count_with_no_successor_and_says_so():
    found = exact(f"smooth --counts {CATCH} --method good-turing --categories 8")
    assert [found[f"smoothed.{fish}"] for fish in ("eel", "pike", "perch", "carp")] == [
        F(1, 27),
        F(1, 6),
        F(1, 6),
        F(5, 9),
    ]
    assert (found["unseen"], found["unseen_mass"]) == (F(1, 12), F(1, 6))
    assert "the total is 1.16667, not 1" in run(f"smooth --counts {CATCH} --method good-turing -q").err


def test_witten_bell():
    found = exact("smooth --counts a=5,b=2,c=1,d=0 --categories 5 --method witten-bell")
    assert (found["smoothed.a"], found["smoothed.d"], found["unseen_mass"]) == (F(5, 11), F(3, 22), F(3, 11))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("a=2,b=1 --categories 2 --method witten-bell", "holds back 0.4"),
        ("a=2,b=3 --method good-turing", "exactly once"),
        ("a=1,b=2,c=3 --method simple-good-turing", "not below −1"),
    ],
)
def test_doubtful_estimates_are_noted(options, words):
    assert words in run(f"smooth --counts {options} -q").err


def test_simple_good_turing_is_gale_and_sampsons():
    used = []
    for seed in range(12):
        counts = zipf(seed, types=3000, draws=6000) if seed % 2 else zipf(seed)
        expected, turing = gale_sampson(counts)
        found = probcli.smooth(counts=counts, method="simple-good-turing").answers["smoothed"]
        assert found == pytest.approx({word: expected[r] for word, r in counts.items()}, rel=1e-12)
        used.append(turing)
    assert min(used) == 0 < max(used)


@pytest.mark.parametrize("method", ["additive", "simple-good-turing", "witten-bell"])
@pytest.mark.parametrize("seed", range(3))
def test_the_total_is_one(method, seed):
    counts = zipf(seed)
    found = probcli.smooth(counts=counts, method=method, categories=500).answers
    assert math.fsum([*found["smoothed"].values(), found["unseen_mass"]]) == pytest.approx(1, rel=1e-13)
    assert (500 - len(counts)) * found["unseen"] == pytest.approx(found["unseen_mass"], rel=1e-13)


@pytest.mark.parametrize("method", METHODS)
def test_a_large_vocabulary_is_folded(method):
    result = probcli.smooth(counts=zipf(0), method=method)
    assert "more rows are folded away" in result.render()
    assert len(result.render().splitlines()) < 150
    assert max(map(len, result.render().splitlines())) <= 80


def test_labels_stay_text():
    piped = "word,count\n[bold]a[/bold],1\n1+1,2\nc|d,3\nx.y,4\n\x1b[31mred,5\n{},6\n"
    text = output("smooth", piped)
    assert "[bold]a[/bold]" in text
    assert "\x1b" not in text
    assert "c\\|d" in output("smooth --format markdown", piped)
    assert output("smooth --get smoothed.1+1 --get smoothed.x.y --exact", piped) == "1/9\n5/27\n"


@pytest.mark.parametrize("seed", range(8))
def test_tradeoff_by_enumerating_the_binomial(seed):
    chance = random.Random(seed)
    p, n, k = F(chance.randint(0, 20), 20), chance.randint(1, 15), chance.randint(2, 6)
    weights = [math.comb(n, x) * p**x * (1 - p) ** (n - x) for x in range(n + 1)]

    def mean(epsilon, function):
        return sum(weight * function((x + epsilon) / F(n + k * epsilon)) for x, weight in enumerate(weights))

    def mse(epsilon):
        return mean(epsilon, lambda estimate: (estimate - p) ** 2)

    found = exact(f"smooth --tradeoff --p {p} --n {n} --categories {k} --epsilon 0,1/2,7")
    for name in ("0", "1/2", "7"):
        centre = mean(F(name), lambda estimate: estimate)
        assert found[f"bias.{name}"] == centre - p
        assert found[f"variance.{name}"] == mean(F(name), lambda estimate: estimate**2) - centre**2
        assert found[f"mse.{name}"] == mse(F(name))
    if p * k != 1:
        best = found["best_epsilon"]
        assert found["best_mse"] == mse(best) <= min(mse(best * F(999, 1000)), mse(best + F(1, 1000)))


def test_at_the_uniform_probability_more_is_always_better():
    found = answers("smooth --tradeoff --p 1/4 --n 10 --categories 4")
    assert (found["best_epsilon"], found["best_mse"], found["bias.10"]) == ("inf", 0, 0)


@pytest.mark.parametrize("p", ["0", "0.5", "0.7", "1", "sqrt(1/2)"])
def test_tradeoff_has_a_chart(p):
    assert "• bias²   + variance" in output(f"smooth --tradeoff --full --p '{p}' --n 10")


def test_an_irrational_epsilon():
    found = document("smooth --counts a=1,b=0 --epsilon 'sqrt(2)'")["answers"]
    assert close(found["unseen"], (4 - math.sqrt(2)) / 7)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--counts a=-1,b=2", "0 or more"),
        ("--counts a=1.5,b=2", "0 or more"),
        ("--counts a=3,b=1 --categories 1", "--categories 1 is fewer"),
        ("--counts a=3 --epsilon=-1", "--epsilon must be 0 or more"),
        ("--counts a=3 --epsilon 1,2", "--tradeoff"),
        ("--counts a=0,b=0 --epsilon 0", "0/0"),
        ("--counts a=0,b=0 --method witten-bell", "Every count is 0"),
        ("--counts a=2,b=2 --method simple-good-turing", "two different counts"),
        ("--counts a=3 --method good-turing --epsilon 1", "--epsilon cannot be used"),
        ("--counts a=3 --method goodturing", "Did you mean 'good-turing'"),
        ("--counts a=3 --tokens chars", "without --text"),
        ("--counts a=3 --text", "--counts cannot be used"),
        ("--counts a=3 --p 0.5", "without --tradeoff"),
        ("--text", "no words"),
        ("--tradeoff --p 0.5", "needs --n"),
        ("--tradeoff --p 70 --n 5", "--p must be a probability"),
        ("--tradeoff --p 0.5 --n 0", "--n must be"),
        ("--tradeoff --p 0.5 --n 5 --categories 1", "--categories must be"),
        ("--tradeoff --p 0.5 --n 5 --counts a=1", "--counts cannot be used"),
    ],
)
def test_refusals(options, words):
    assert words in refusal(f"smooth {options}", "?!\n")


SAM = "I am Sam\nSam I am\n\nI like green eggs\n"


def test_the_next_word_and_a_sentence():
    found = exact("smooth --text --ngram 2 --given I", SAM)
    assert (found["smoothed.am"], found["smoothed.sam"], found["smoothed.</s>"]) == (F(3, 10), F(1, 10), F(1, 10))
    found = answers("smooth --text --ngram 2 --score 'i am'", SAM)
    assert found["probability"] == 0.02
    assert close(found["perplexity"], 50 ** (1 / 3))


@pytest.mark.parametrize("seed", range(9))
def test_ngrams_agree_with_counting_substrings(seed):
    chance, order, epsilon = random.Random(seed), seed % 3 + 1, F(1, seed + 1)
    *lines, asked = ("".join(chance.choices("abc", k=chance.randint(1, 6))) for _ in range(8))
    *padded, sentence = ("^" * (order - 1) + line + "$" for line in (*lines, asked))
    grams = [line[at : at + order] for line in padded for at in range(len(line) - order + 1)]
    wanted = F(1)
    for gram in (sentence[at : at + order] for at in range(len(asked) + 1)):
        wanted *= (grams.count(gram) + epsilon) / (sum(g[:-1] == gram[:-1] for g in grams) + 4 * epsilon)
    command, text = f"smooth --text --tokens chars --ngram {order} --epsilon {epsilon} -k 4", "\n".join(lines)
    found = answers(f"{command} --score {asked}", text)
    assert close(found["probability"], wanted)
    assert close(found["perplexity"], float(wanted) ** (-1 / (len(asked) + 1)), 1e-12)
    following = exact(f"{command} --given {asked}", text)
    assert sum(p for name, p in following.items() if name.startswith("smoothed.")) == 1


def test_markers_that_a_textbook_writes_are_not_words():
    marked = "<s> I am Sam </s>\n<s> Sam I am </s>\n<s> I like green eggs </s>\n"
    command = "smooth --text --ngram 2 --epsilon 0"
    assert exact(f"{command} --given '<s>'", marked)["smoothed.i"] == F(2, 3)
    assert exact(command, marked) == exact(command, SAM)
    assert exact(command, SAM)["smoothed.am.</s>"] == F(1, 2)


def test_an_unseen_ngram_or_word():
    assert output("smooth --text --ngram 2 --epsilon 0 --score 'am i' --get perplexity", SAM) == "inf\n"
    assert "0/0" in refusal("smooth --text --ngram 2 --epsilon 0 --given ham", SAM)
    assert "ham" in run("smooth --text --ngram 2 --score 'i like ham' -q", SAM).err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--ngram 2", "without --text"),
        ("--text --given i", "without --ngram"),
        ("--text --ngram 0", "--ngram"),
        ("--text --ngram 21", "limit of 20"),
        ("--text --ngram 2 --method witten-bell", "additive"),
        ("--text --ngram 2 --categories 6", "fewer than the 7"),
        ("--text --ngram 2 --score ?", "no words"),
    ],
)
def test_ngram_refusals(options, words):
    assert words in refusal(f"smooth {options}", SAM)


@pytest.mark.parametrize("words", ["हिन्दी भाषा हिन्दी", "தமிழ் மொழி தமிழ்", "كَتَبَ قَرَأَ كَتَبَ", "我们 学习 我们"])
def test_words_are_kept_whole_in_any_script(words):
    assert output("smooth --text --epsilon 0 -q --exact", words) == "{}\t2/3\n{}\t1/3\n".format(*words.split())


def test_text_with_no_spaces_is_cut_into_characters_and_says_so():
    text = "好好学习，天天向上。"
    done = run("smooth --text --get smoothed.好 --exact", text)
    assert (done.out, "--tokens" in done.err) == ("3/14\n", True)
    assert exact("smooth --text --tokens words", text)["smoothed.好好学习"] == F(1, 2)
