"""Running text as tokens, for `smooth` and `classify`."""

import re
import unicodedata
from functools import lru_cache

KINDS = ("words", "chars")
BY_CHARACTERS = "The text has no spaces between its words, so each character is a token. --tokens words overrides that."

# Thai, Lao, Burmese, Khmer, kana and Chinese characters.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af]+")
_JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
# Chinese that has been cut into words averages under two characters a word.
_LONGEST_MEAN_WORD = 3


def tokenise(text: str, kind: str) -> list[str]:
    """Lower-cased runs of letters, digits and `_`; or with "chars" each one alone.

    Accents and vowel signs stay with their letter, so हिन्दी is one word.
    """
    text, marks = text.lower(), ""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        marks = "".join(sorted(filter(_is_mark, set(text))))
    return _pattern(kind, marks).findall(text)


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M") or character in _JOINERS


@lru_cache(maxsize=1_000)
def _pattern(kind: str, marks: str) -> re.Pattern[str]:
    """`\\w` does not match marks, and `re` has no class for them, so those of the text at hand are listed."""
    if kind == "words":
        return re.compile(rf"\w[\w{marks}]*")
    return re.compile(rf"\w[{marks}]*" if marks else r"\w")


def is_unspaced(text: str) -> bool:
    """Whether the text has any of a script that puts no spaces between words."""
    return bool(_UNSPACED.search(text))


def fitting_kind(sample: str) -> str:
    """The tokens for a text that begins with `sample`: "chars" if most of it runs on with no spaces, else "words"."""
    runs = _UNSPACED.findall(sample)
    characters = sum(map(len, runs))
    if characters <= _LONGEST_MEAN_WORD * len(runs):
        return "words"
    return "chars" if characters > len(tokenise(_UNSPACED.sub(" ", sample), "words")) else "words"
