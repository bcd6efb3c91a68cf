"""Text that is safe to print: no control characters, and signs spelled out where the terminal lacks them."""

import re
import unicodedata

# C0 and C1 controls, line separators, marks that reorder text, and lone surrogates.
_CONTROL = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
SUPERSCRIPTS, SUBSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿᵀᵏˣⁱʲʳᶜ", "₀₁₂₃₄₅₆₇₈₉₊₋₌ᵢⱼₖₙₘₜₓᵣₚₛₐₑₒₗ"

# Letters whose hat or bar is a sign of its own.
DECOMPOSED = {ord(letter): unicodedata.normalize("NFD", letter) for letter in "ŷȳŵẑĈ"}

_ASCII = {"−": "-", "·": "*", "×": "x", "≈": "~", "≤": "<=", "≥": ">=", "≠": "!=", "±": "+/-", "¬": "not "}
_ASCII |= {"…": "...", "√": "sqrt", "∞": "inf", "⇒": "=>", "→": "->", "∈": "in", "∝": "prop. to", "∂": "d"}
_ASCII |= {"Σ": "Sum", "Π": "Prod", "∫": "integral", "∩": "and", "∪": "or", "‖": "||", "ℓ": "l", "λ": "lambda"}
_ASCII |= dict.fromkeys("╭╮╰╯", "+") | {"▒": "=", "▓": "%"}
_ASCII |= {"⎧": "{", "⎨": "{", "⎪": "{", "⎩": "{"} | dict.fromkeys("⎡⎢⎣", "[") | dict.fromkeys("⎤⎥⎦", "]")
_ASCII |= {"⊂": "subset of", "⊆": "subset of", "∉": "not in", "⇔": "<=>", "↔": "<->", "∅": "{}", "⋯": "..."}
_ASCII |= {"←": "<-", "″": "''", "∇": "grad ", "∬": "double integral"}
_ASCII |= {"⌊": "floor(", "⌋": ")", "⌈": "ceil(", "⌉": ")", "–": "-", "—": "-", "’": "'", "′": "'", "⋮": ":"}
_ASCII |= {"\u0302": "_hat", "\u0304": "_bar", "\u0303": "_tilde", "•": "o", "░": ":", "│": "|", "┤": "|"}
_ASCII |= {"─": "-", "└": "+", "┬": "+", "½": "1/2"} | dict.fromkeys("█▇▆▅▄▉▊▋▌", "#") | dict.fromkeys("▃▂▁▍▎▏", ".")


def printable(text: str) -> str:
    """`text` with each control character spelled out, as in `\\x1b`."""
    if text.isprintable():
        return text
    return re.sub(_CONTROL, lambda match: match[0].encode("unicode_escape").decode(), text)


def unraised(script: str) -> str:
    """Superscripts or subscripts as ordinary characters."""
    return unicodedata.normalize("NFKC", script).replace("−", "-")


def greek_name(character: str) -> str | None:
    match = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
    return match and (match[2].lower() if match[1] == "SMALL" else match[2].title()).replace("amda", "ambda")


def _ascii_script(match: re.Match[str]) -> str:
    """x² as x^2, and Σₓ₌₀ as Σ_(x=0)."""
    sign, script = "^" if match[0][0] in SUPERSCRIPTS else "_", unraised(match[0])
    is_one_piece = re.fullmatch(r"-?\d+|." if sign == "^" else r"\w+", script)
    return sign + (script if is_one_piece else f"({script})")


def spelled_for(encoding: str, text: str) -> str:
    """`text` with the signs that `encoding` lacks spelled out, and any other such character as its code."""
    if encoding.lower().startswith("utf"):
        return text

    def spell(character: str) -> str:
        if character.encode(encoding, "ignore"):
            return character
        if "\u2800" <= character <= "\u28ff":  # Braille, which charts draw curves with.
            return "*"
        return _ASCII.get(character) or greek_name(character) or character.encode("ascii", "backslashreplace").decode()

    text = re.sub(f"[{SUPERSCRIPTS}]+|[{SUBSCRIPTS}]+", _ascii_script, text.translate(DECOMPOSED))
    return re.sub(r"[^\x00-\x7f]", lambda match: spell(match[0]), text)
