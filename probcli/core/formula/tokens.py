"""A formula's text cut into tokens, with each sign in one spelling and words such as `XY` taken apart."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from probcli.core.errors import Limit

NESTING = Limit(60, "levels of nesting in an expression")

# Given a word and whether a call's bracket follows, the names of the values that it starts with: X and Y for XY.
# What is left over is the name of a function, as in nE[X].
Splitter: TypeAlias = Callable[[str, bool], Sequence[str]]

CLOSERS = {"(": ")", "[": "]", "{": "}"}
COMPLEMENT, SUPERSCRIPT = "′", "superscript"

_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
      | (?P<name>[^\W0-9](?:\w|\.(?=\w))*)
      | (?P<raised>\x01+)
      | (?P<complement>(?<=[\w)])['′’])
      | (?P<quoted>"[^"]*"|'[^']*'|`[^`]*`)
      | (?P<sign><=|>=|!=|==|<>|\*\*|&&|\.\.|\S)""",
    re.VERBOSE,
)
_RAISED = "\x01"
_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "==": "=", "∈": "in", "∉": "not in", "∼": "~", "∣": "|"}
_SPELLINGS |= {"⩽": "<=", "⩾": ">=", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/", "**": "^", "、": ","}
_SPELLINGS |= {"∩": "and", "∧": "and", "&": "and", "&&": "and", "∪": "or", "∨": "or", "¬": "not"}
_SPELLINGS |= {"∖": "-", "⊂": "in", "⊆": "in"}


class Token(NamedTuple):
    """A `value` is a name that is known to be no function, so that a bracket after it multiplies."""

    kind: Literal["number", "name", "value", "quoted", "sign", "end"]
    text: str
    column: int
    end: int

    def is_sign(self, *signs: str) -> bool:
        return self.kind == "sign" and self.text in signs


def tokens_of(source: str, split: Splitter | None = None) -> list[Token]:
    """The tokens, and one for the end."""
    tokens: list[Token] = []
    for token in _cut(source):
        if token.is_sign("in") and tokens and tokens[-1].is_sign("not"):
            tokens[-1] = tokens[-1]._replace(text="not in", end=token.end)
        else:
            tokens.append(token)
    tokens.append(Token("end", "", len(source), len(source)))
    if split is None:
        return tokens
    return [piece for index in range(len(tokens)) for piece in _pieces(tokens, index, split)]


def bracketed(tokens: Sequence[Token], start: int) -> Iterator[int]:
    """The places of the tokens that are directly inside the bracket at `start`, and last that of its closer."""
    depth = 0
    for index in range(start, len(tokens) - 1):
        depth += tokens[index].is_sign(*CLOSERS, SUPERSCRIPT)
        NESTING.check(depth)
        if depth == 1 and index > start:
            yield index
        depth -= tokens[index].is_sign(*CLOSERS.values())
        if depth == 0:
            return


def _narrow(character: str) -> str:
    """What a character counts as when tokens are cut. Names are then taken from the source, as they were typed."""
    if "！" <= character <= "～":
        return chr(ord(character) - 0xFEE0)
    if unicodedata.category(character).startswith("M"):  # An accent or a vowel sign belongs to its word.
        return "_"
    if unicodedata.decomposition(character).startswith("<super>") and character not in "ªº™℠":
        return _RAISED
    return "\0" if character == _RAISED else character


def _cut(source: str) -> Iterator[Token]:
    for match in _TOKEN.finditer("".join(map(_narrow, source))):
        kind, text, (start, end) = match.lastgroup, match.group(), match.span()
        typed = source[start:end]
        if kind == "complement" or typed == "ᶜ":
            yield Token("sign", COMPLEMENT, start, end)
        elif kind == "raised":
            yield from _exponent(typed, start)
        elif kind == "name" and text.lower() in ("and", "or", "not", "in"):
            yield Token("sign", text.lower(), start, end)
        elif text == "∞":
            yield Token("name", "inf", start, end)
        elif kind in ("name", "quoted"):
            yield Token("name" if kind == "name" else "quoted", typed, start, end)
        else:
            yield Token("number" if kind == "number" else "sign", _SPELLINGS.get(text, text), start, end)


def _exponent(raised: str, start: int) -> Iterator[Token]:
    """A whole run of superscripts is one exponent, as if in brackets."""
    end = start + len(raised)
    yield Token("sign", SUPERSCRIPT, start, start)
    for token in _cut(unicodedata.normalize("NFKC", raised)):
        yield token._replace(column=start + token.column, end=start + token.end)
    yield Token("sign", ")", end, end)


def _pieces(tokens: Sequence[Token], index: int, split: Splitter) -> list[Token]:
    word = tokens[index]
    if word.kind != "name":
        return [word]
    before_bracket = tokens[index + 1].is_sign(*CLOSERS)
    values = split(word.text, before_bracket)
    has_arguments = before_bracket and any(tokens[inside].is_sign(",") for inside in bracketed(tokens, index + 1))
    if has_arguments and "".join(values) == word.text:  # B(10, 0.5) is a call, whatever else B may be.
        return [word]
    pieces, column = [], word.column
    for name in values:
        pieces.append(Token("value", name, column, column + len(name)))
        column += len(name)
    rest = word.text[column - word.column :]
    return [*pieces, Token("name", rest, column, word.end)] if rest else pieces
