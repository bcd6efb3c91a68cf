"""`probcli classify`, against textbook figures, SciPy's densities, and naive Bayes written plainly in fractions."""

import csv
import math
import random
from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support import answers, close, exact, output, refusal, run
from test_reader_engines import engine

import probcli

NEWS = "label,text\nc,Chinese Beijing Chinese\nc,Chinese Chinese Shanghai\nc,Chinese Macao\nj,Tokyo Japan Chinese\n"
DAYS = "sky,wind,play\nsun,no,yes\nsun,no,yes\nrain,no,yes\nrain,yes,no\nsun,yes,no\n"
SIZES = "kind,a,b,twice\nx,1,5,2\nx,2,5,4\nx,4,5,8\ny,5,1,10\ny,7,3,14\ny,8,2,16\n"
ON_TEXT = "classify --label label --text-column text"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "test.csv").write_text(text)
        return tmp_path / "test.csv"

    return save


def normalised(weights):
    return {label: weight / sum(weights.values()) for label, weight in weights.items()}


def plain_words(train, text, model, epsilon):
    """Prior times likelihood, for each class in sorted order."""
    vocabulary = {word for document in train["text"] for word in document.split()}
    weights = {}
    for label in sorted(set(train["label"])):
        documents = [each.split() for own, each in zip(train["label"], train["text"], strict=True) if own == label]
        weights[label] = F(len(documents), len(train["text"]))
        for word in vocabulary:
            if model == "multinomial":
                count, size = sum(each.count(word) for each in documents), sum(map(len, documents))
                weights[label] *= ((count + epsilon) / (size + epsilon * len(vocabulary))) ** text.split().count(word)
            else:
                chance = (sum(word in each for each in documents) + epsilon) / (len(documents) + 2 * epsilon)
                weights[label] *= chance if word in text.split() else 1 - chance
    return weights


def corpus(chance, rows, words):
    texts = [" ".join(chance.choices(words, k=chance.randint(1, 4))) for _ in range(rows)]
    return {"label": ["cab"[row % 3] for row in range(rows)], "text": texts}


def measurements(seed, rows):
    chance = np.random.default_rng(seed)
    labels = np.arange(rows) % 3
    points = chance.normal(size=(rows, 3)) @ [[1, 0.5, 0], [0, 1, 0.3], [0, 0, 2]] + labels[:, None]
    return labels, points.round(3)


def as_columns(labels, points):
    return {"label": labels, **{name: points[:, at] for at, name in enumerate("uvw")}}


def scipy_posteriors(model, labels, points, cases):
    groups = [points[labels == label] for label in range(3)]
    pooled = sum((len(group) - 1) * np.cov(group.T) for group in groups) / (len(points) - 3)
    logs = [
        math.log(len(group))
        + stats.multivariate_normal(group.mean(0), pooled if model == "lda" else group.var(0)).logpdf(cases)
        for group in groups
    ]
    return special.softmax(np.transpose(logs), axis=1)


def test_the_textbook_example():
    china, japan = F(3, 4) * F(3, 7) ** 3 * F(1, 14) ** 2, F(1, 4) * F(2, 9) ** 5
    command = f"{ON_TEXT} --predict 'Chinese Chinese Chinese Tokyo Japan'"
    assert exact(command, NEWS)["posterior.c"] == china / (china + japan)
    assert close(answers(command, NEWS)["loglik.j"], 5 * math.log(2 / 9))
    assert output(f"{command} -q", NEWS) == "c\n"
    assert output(f"{command} -q --model bernoulli", NEWS) == "j\n"


def test_a_zero_wipes_out_a_class_and_epsilon_rescues_it():
    command = f"{ON_TEXT} --predict 'Chinese Chinese Chinese Tokyo'"
    assert exact(f"{command} --epsilon 0", NEWS)["posterior.c"] == 0
    assert "wipes out the class" in " ".join(output(f"{command} --epsilon 0", NEWS).split())
    assert "ε lifts it to 0.0714286" in " ".join(output(command, NEWS).split())


def test_unknown_words_are_left_out_and_listed():
    done = run(f"{ON_TEXT} --predict 'Paris, Lyon' --get posterior.c", NEWS)
    assert done.out == "0.75\n"
    assert "paris, lyon" in done.err


def test_a_long_document_does_not_underflow():
    found = answers(f"{ON_TEXT} --predict '{'tokyo ' * 20_000}'", NEWS)
    assert close(found["posterior.c"], 3 * (F(1, 14) / F(2, 9)) ** 20_000)
    assert (found["posterior.j"], found["label"]) == (1, "j")


def test_characters_as_tokens():
    piped = "label,text\n好,很好吃\n差,很难吃\n"
    assert exact(f"{ON_TEXT} --tokens chars --predict 好吃", piped)["posterior.好"] == F(2, 3)


@pytest.mark.parametrize("model", ["multinomial", "bernoulli"])
@pytest.mark.parametrize("epsilon", [F(0), F(1, 10), F(1)])
@pytest.mark.parametrize("seed", range(4))
def test_words_agree_with_plain_fractions(model, epsilon, seed):
    """So few words that zeros and exact ties are common."""
    chance = random.Random(seed)
    train, texts = corpus(chance, 9, "pqrst"), corpus(chance, 60, "pqrstu")["text"]
    weights = {text: found for text in texts if any((found := plain_words(train, text, model, epsilon)).values())}
    options = {"label": "label", "text_column": "text", "model": model, "epsilon": epsilon}
    for text in list(weights)[:5]:
        assert probcli.classify(train, predict=text, **options).exact["posterior"] == normalised(weights[text])
    predictions = probcli.classify(train, test={"text": list(weights)}, **options).value
    assert list(predictions.values()) == [max(found, key=found.get) for found in weights.values()]


def test_a_tie_goes_to_the_first_class_in_sorted_order(saved):
    piped = "label,text\n10,p q q\n9,q p p\n"
    done = run(f"{ON_TEXT} --predict 'p q' -q", piped)
    assert (done.out, "equally probable" in done.err) == ("9\n", True)
    done = run([*ON_TEXT.split(), "--test", saved("text\nq p\nq\n"), "-q"], piped)
    assert (done.out, "Rows: 1." in done.err) == ("1\t9\n2\t10\n", True)


def test_a_call_too_close_for_floats_is_settled_exactly():
    train = {"label": list("aabb"), "x": [-3, -1, 1, 3]}
    for model in ("gaussian", "lda"):
        found = probcli.classify(train, label="label", features="x", model=model, test={"x": ["1e-25", "0", "-1e-25"]})
        assert list(found.value.values()) == ["b", "a", "a"]


def test_close_classes_far_from_another_are_told_apart():
    far = 10**20
    train = {"label": list("aabbcc"), "x": [0, 2, far + 1, far + 3, far + 6, far + 9]}
    found = probcli.classify(train, label="label", features="x", test={"x": [far + 3, far + 7, 1]})
    assert list(found.value.values()) == ["b", "c", "a"]


@pytest.mark.parametrize("model", ["gaussian", "lda"])
@pytest.mark.parametrize("shape", ["{}e-400", "{}e400", "100000000000000000000{}"])
def test_scale_and_origin_do_not_matter(model, shape):
    train = {"label": list("aabb"), "x": [shape.format(x) for x in (1, 3, 6, 8)]}
    test = {"x": [shape.format(x) for x in (4, 5, 2)]}
    found = probcli.classify(train, label="label", features="x", model=model, test=test)
    assert list(found.value.values()) == ["a", "b", "a"]


def test_columns_of_counts_are_words():
    piped = "label,p,q\na,2,0\na,1,1\nb,0,3\nb,0,0\n"
    train = {"label": list("aabb"), "text": ["p p", "p q", "q q q", ""]}
    for model in ("multinomial", "bernoulli"):
        found = exact(f"classify --label label --features p,q --predict 2,0 --model {model}", piped)
        assert found["posterior.a"] == normalised(plain_words(train, "p p", model, F(1)))["a"]


@pytest.mark.parametrize("case", ["sun,yes", "wind=yes,sky=sun"])
def test_categorical(case):
    assert exact(f"classify --label play --features sky,wind --predict {case}", DAYS)["posterior.no"] == F(25, 37)


def test_an_unknown_value_is_left_out_and_the_known_ones_are_listed():
    done = run("classify --label play --features sky,wind --predict Sun,yes --get posterior.no --exact", DAYS)
    assert done.out == "5/7\n"
    assert "sky = Sun" in done.err
    assert "rain, sun" in done.err


def test_values_are_never_evaluated():
    piped = "age,buys\n<=30,no\n<=30,no\n31-40,yes\n"
    assert output("classify --label buys --features age --predict '<=30' --get posterior.no --exact", piped) == "9/11\n"


def test_labels_and_numbers_mix():
    piped = "sky,heat,go\nsun,20,yes\nsun,24,yes\nrain,10,no\nsun,16,no\n"
    weights = {"yes": 1 / 4 * stats.norm.pdf(18, 22, 2), "no": 2 / 4 * stats.norm.pdf(18, 13, 3)}
    found = answers("classify --label go --features sky,heat --predict rain,18", piped)
    assert close(found["posterior.yes"], normalised(weights)["yes"])


@pytest.mark.parametrize("model", ["gaussian", "lda"])
@pytest.mark.parametrize("seed", range(3))
def test_numbers_agree_with_scipy(model, seed):
    train, (truths, cases) = measurements(seed, 40), measurements(seed + 100, 90)
    expected = scipy_posteriors(model, *train, cases)
    options = {"label": "label", "features": ["u", "v", "w"], "model": model}
    posterior = probcli.classify(as_columns(*train), predict=cases[0], **options)["posterior"]
    assert list(posterior.values()) == pytest.approx(expected[0], rel=1e-11)

    found = probcli.classify(as_columns(*train), test=as_columns(truths, cases), level=0.9, **options)
    guesses = expected.argmax(1)
    assert list(found["predictions"].values()) == [str(guess) for guess in guesses]
    assert found["confusion.1.2"] == sum((truths == 1) & (guesses == 2))
    interval = stats.binomtest(int(sum(truths == guesses)), 90).proportion_ci(0.9, "wilson")
    assert (found["low.accuracy"], found["high.accuracy"]) == pytest.approx(interval, rel=1e-12)


def test_lda_with_many_features():
    points = np.random.default_rng(0).normal(size=(90, 25)).round(2)
    labels, names = np.arange(90) % 3, [f"f{at}" for at in range(25)]
    train = {"label": labels, **dict(zip(names, points.T, strict=True))}
    options = {"label": "label", "features": names, "model": "lda", "predict": points[0]}
    expected = scipy_posteriors("lda", labels, points, points[:2])[0]
    assert list(probcli.classify(train, **options)["posterior"].values()) == pytest.approx(expected, rel=1e-11)
    with pytest.raises(probcli.InputError, match="f24 is a linear function of f1, f7,"):
        probcli.classify(train | {"f24": (points[:, 1] - points[:, 7]).round(2)}, **options)


def test_rows_keep_their_numbers_and_a_new_class_counts_as_wrong(saved):
    test = saved("text,label\nTokyo,j\nMacao,\nBeijing,j\nMacao,k\nMacao,c\n")
    found = answers([*ON_TEXT.split(), "--test", test], NEWS)
    assert {name: value for name, value in found.items() if name.startswith(("acc", "pred", "confusion.k"))} == {
        "accuracy": 0.5,
        "confusion.k.c": 1,
        "confusion.k.j": 0,
        "predictions.1": "j",
        "predictions.3": "c",
        "predictions.4": "c",
        "predictions.5": "c",
    }
    notes = run([*ON_TEXT.split(), "--test", test, "-q"], NEWS).err
    assert "--test: Left out 1 row with a missing value (line 3)" in notes
    assert "count as wrong: k" in notes


def test_a_corpus_with_tabs_stray_quotes_and_no_header_loses_no_line(saved):
    piped = 'ham\t"see you, then\nspam\twin "big\nham\tok, 5" of snow\nspam\t"win" now\nham\tsee "you"\n'
    command = ["classify", "--label", "1", "--text-column", "2"]
    assert exact([*command, "--predict", "unheard"], piped)["posterior.ham"] == F(3, 5)
    assert (
        output([*command, "--test", saved("spam\twin\nham\tsee\n"), "--get", "predictions"], piped)
        == "1\tspam\n2\tham\n"
    )


def test_many_classes_fit_the_page():
    train = {"label": [f"class {n}" for n in range(30)], "text": [f"w{n} w{n + 1}" for n in range(30)]}
    for asked in ({"predict": "w29 w30"}, {"test": train}):
        result = probcli.classify(train, label="label", text_column="text", **asked)
        assert result.value in ("class 29", 1)
        assert len(result.render().splitlines()) < 170


def pairs_in_order(odds, truths, positive):
    """The AUC by its definition."""
    above, below = ([o for o, t in zip(odds, truths, strict=True) if (t == positive) == side] for side in (True, False))
    return sum(F(1, 2) if a == b else a > b for a in above for b in below) / F(len(above) * len(below))


@pytest.mark.parametrize("model", ["multinomial", "bernoulli"])
@pytest.mark.parametrize("seed", range(5))
def test_the_measures_agree_with_their_definitions(model, seed):
    """So few words that different texts often tie exactly."""
    chance = random.Random(seed)
    train, test = ({**corpus(chance, rows, "pqr"), "label": ["ab"[n % 2] for n in range(rows)]} for rows in (4, 40))
    weights = [plain_words(train, text, model, F(1)) for text in test["text"]]
    found = probcli.classify(train, label="label", text_column="text", model=model, test=test).exact
    assert found["auc"] == pairs_in_order([each["b"] / each["a"] for each in weights], test["label"], "b")
    guesses = [max(each, key=each.get) for each in weights]
    for label in set(guesses):
        hits = sum(guess == truth == label for guess, truth in zip(guesses, test["label"], strict=True))
        precision, recall = F(hits, guesses.count(label)), F(hits, 20)
        assert (found["precision"][label], found["recall"][label]) == (precision, recall)
        assert found["f1"][label] == (hits and 2 * precision * recall / (precision + recall))


def test_a_measure_with_nothing_to_count_is_undefined(saved):
    found = answers([*ON_TEXT.split(), "--test", saved("label,text\nc,Macao\n")], NEWS)
    assert [found[name] for name in ("precision.j", "recall.j", "f1.j", "auc", "f1.c")] == [None, None, None, None, 1]


def test_the_interval_is_worked_only_if_a_level_asks_for_it(saved):
    command = [*ON_TEXT.split(), "--test", saved(NEWS)]
    assert "Wilson" not in output(command, NEWS)
    assert "90% interval" in output([*command, "--level", "0.9"], NEWS)


def test_a_tie_is_called_a_tie():
    assert "A tie" in output(f"{ON_TEXT} --predict 'p q'", "label,text\na,p q q\nb,q p p\n")


def printed_rows(command, piped):
    return list(csv.reader(output(command, piped).splitlines()))


def test_a_file_of_messages_is_labelled_line_by_line(saved):
    lines = ["Tokyo, Japan", "", '=Macao "x', "# Tokyo Japan"]
    rows = printed_rows([*ON_TEXT.split(), saved(NEWS), "--predict-file", "-"], "\n".join(lines) + "\n")
    china = F(3, 4) * F(1, 14) ** 2 / (F(3, 4) * F(1, 14) ** 2 + F(1, 4) * F(2, 9) ** 2)
    assert rows[0] == ["text", "label", "posterior.c", "posterior.j"]
    assert [row[:2] for row in rows[1:]] == [[lines[0], "j"], ["", ""], ["'" + lines[2], "c"], [lines[3], "j"]]
    assert close(rows[1][2], china)


def test_a_table_keeps_its_own_cells_and_its_incomplete_rows(saved):
    command = ["classify", saved(DAYS), "--label", "play", "--features", "sky,wind", "--predict-file", "-"]
    rows = printed_rows(command, "id,wind,sky\n007,yes,sun\n008,,sun\n")
    assert (rows[1][:4], rows[2]) == (["007", "yes", "sun", "no"], ["008", "", "sun", "", "", ""])
    assert close(rows[1][4], F(25, 37))


@pytest.mark.parametrize("model", ["gaussian", "lda"])
@pytest.mark.parametrize("streamed", [False, True])
def test_posteriors_from_floats_hold_to_their_printed_digits(model, streamed, saved, monkeypatch):
    train, cases = measurements(1, 60), pd.DataFrame(3 * measurements(2, 25)[1], columns=list("uvw")).round(3)
    command = ["classify", saved(pd.DataFrame(as_columns(*train)).to_csv(index=False)), "--label", "label"]
    command += ["--features", "u,v,w", "--model", model, "--predict-file", "-"]
    precise = printed_rows([*command, "--digits", "30"], cases.to_csv(index=False))
    wanted = scipy_posteriors(model, *train, cases.to_numpy())
    assert np.array(precise)[1:, 4:].astype(float) == pytest.approx(wanted, rel=1e-9)
    monkeypatch.setattr("probcli.core.classify.evaluate._MOST_EXACT", 0)
    if streamed:
        monkeypatch.setattr("probcli.inputs.files.bytes.stream.SMALL_BYTES", 0)
    for row, truths in zip(printed_rows(command, cases.to_csv(index=False))[1:], precise[1:], strict=True):
        assert row[:4] == truths[:4]
        for shown, truth in zip(map(Decimal, row[4:]), map(Decimal, truths[4:]), strict=True):
            assert abs(shown - truth) <= Decimal("0.5001").scaleb(shown.as_tuple().exponent)
            assert close(shown, truth, 1e-7)


def test_streamed_labels_give_the_exact_answer(monkeypatch):
    monkeypatch.setattr("probcli.inputs.files.bytes.stream.SMALL_BYTES", 0)
    assert exact("classify --label play --features sky,wind --predict sun,yes", DAYS)["posterior.no"] == F(25, 37)


@pytest.mark.parametrize("model", ["gaussian", "lda"])
@pytest.mark.parametrize("powers", [(400, 400), (-400, -400), (200, 200), (-200, -200), (0, -310), (0, 305)])
def test_streamed_values_may_be_of_any_size(model, powers):
    rng = random.Random(1)
    rows = [(c, f"{rng.gauss(3 + (c == 'b'), 1):.3f}e{powers[n % 500 == 250]}") for n in range(1000) for c in "ab"]
    case, weights = F(f"3e{max(powers)}"), []
    classes = [[F(x) for c, x in rows if c == label] for label in "ab"]
    means = [sum(xs) / 1000 for xs in classes]
    squares = [sum((x - mean) ** 2 for x in xs) for xs, mean in zip(classes, means, strict=True)]
    variances = [sum(squares) / 1998] * 2 if model == "lda" else [each / 1000 for each in squares]
    for mean, variance in zip(means, variances, strict=True):
        weights.append(-float((case - mean) ** 2 / variance) / 2 - math.log(variance / variances[0]) / 2)
    with engine(True, "c,x\n" + "".join(f"{c},{x}\n" for c, x in rows), 4096):
        found = probcli.classify("-", label="c", features="x", predict=[case], model=model)
    assert found["posterior.a"] == pytest.approx(special.softmax(weights)[0], rel=1e-8)


def test_the_encoding_of_a_file_of_messages_is_noted(saved):
    messages = "Это сообщение написано по-русски\nи это тоже\n".encode("cp1251")
    assert "cp1251" in run([*ON_TEXT.split(), saved(NEWS), "--predict-file", "-"], messages).err


def test_data_frames():
    frame = pd.DataFrame({"kind": list("xxyy"), "a": [1, 2, 7, 9]})
    options = {"label": "kind", "features": "a"}
    assert probcli.classify(frame, test=frame, **options).value == 1
    assert probcli.classify(frame, predict=frame.iloc[3][["a"]], **options).value == "y"
    assert [row["label"] for row in probcli.classify(frame, predict_file=frame, **options).value] == list("xxyy")


def test_a_dash_is_not_classified(saved):
    assert output([*ON_TEXT.split(), saved(NEWS), "--predict", "-", "-q"], "Tokyo\nJapan\n") == "j\n"
    assert "both be standard input" in refusal(f"{ON_TEXT} --predict -", NEWS)
    assert "--predict-file" in refusal("classify --label play --features sky --predict -", DAYS)


def test_chinese_is_never_classified_on_the_priors_alone():
    clauses = (
        "label,text\n垃圾,免费领取奖品\n垃圾,比特币免费送\n正常,明天上午开会\n正常,请看会议记录\n正常,中午一起吃饭\n"
    )
    done = run(f"{ON_TEXT} --predict 免费领取比特币 -q", clauses)
    assert (done.out, "--tokens" in done.err) == ("垃圾\n", True)
    words = "label,text\n垃圾,免费 奖品\n正常,明天 开会\n正常,会议 记录\n"
    assert run(f"{ON_TEXT} --predict '免费 奖品' -q", words) == (0, "垃圾\n", "")
    assert "--tokens chars" in refusal(f"{ON_TEXT} --predict 免费奖品", words)
    mostly_english = {"text": ["Tokyo", "Macao", "免费奖品"]}
    train = {"label": ["j", "c"], "text": ["Tokyo", "Macao"]}
    assert probcli.classify(train, label="label", text_column="text", test=mostly_english)["predictions.1"] == "j"


def test_a_test_row_that_no_class_can_explain(saved):
    message = refusal([*ON_TEXT.split(), "--epsilon", "0", "--test", saved("text\nTokyo\nMacao Tokyo\n")], NEWS)
    assert "row 2" in message
    assert "--epsilon" in message


@pytest.mark.parametrize(
    ("command", "piped", "words"),
    [
        (f"{ON_TEXT} --predict 'Beijing Tokyo' --epsilon 0", NEWS, "impossible under every class"),
        (ON_TEXT, NEWS, "one of --predict"),
        (f"{ON_TEXT} --test -", NEWS, "both be standard input"),
        (f"{ON_TEXT} --predict x --model lda", NEWS, "takes --features"),
        (f"{ON_TEXT} --predict x", "label,text\na,x\na,y\n", "two classes"),
        (f"{ON_TEXT} --predict x", "label,text\na,!\nb,!!\n", "no words"),
        (f"{ON_TEXT} --predict x --epsilon 0", "label,text\na,x\nb,!\n", "'b' has no words"),
        (f"{ON_TEXT} --predict x", "label,text\n" + "".join(f"c{n},x\n" for n in range(501)), "limit of 500 classes"),
        ("classify --text-column text --predict x", NEWS, "--label"),
        ("classify --label label --predict x", NEWS, "label, text"),
        ("classify --label play --features sky,play --predict a,b", DAYS, "what is to be predicted"),
        ("classify --label play --features sky,wind --predict sun", DAYS, "same length"),
        ("classify --label play --features sky --predict sun --tokens chars", DAYS, "without --text-column"),
        ("classify --label play --features sky --predict 1 --model gaussian", DAYS, "line 2, column sky"),
        ("classify --label kind --features a --predict 1 --epsilon 1", SIZES, "--epsilon cannot be used"),
        ("classify --label kind --features a --predict 1e12", SIZES, "too far from the training data"),
        ("classify --label kind --features a,b --predict 1,2", SIZES, "b does not vary in the class 'x'"),
        ("classify --label kind --features a,b,twice --predict 1,2,3 --model lda", SIZES, "linear function of a,"),
        ("classify --label k --features a --predict 1 --model lda", "k,a\nx,1\ny,2\n", "at least as many rows"),
    ],
    ids=lambda value: value[:50],
)
def test_refusals(command, piped, words):
    assert words in refusal(command, piped)
