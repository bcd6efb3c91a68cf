"""Formulas and prose as LaTeX, for documents, Markdown and JSON. Whatever a symbol holds stays text."""

import re
from collections.abc import Sequence

from probcli.core.formula.expr import Expr, Level, Operator
from probcli.core.formula.notation import Writer
from probcli.render.characters import DECOMPOSED, SUBSCRIPTS, SUPERSCRIPTS, greek_name, printable, unraised

_SIGNS = {"−": "-", "·": r"\cdot", "×": r"\times", "≈": r"\approx", "≤": r"\le", "≥": r"\ge", "≠": r"\ne"}
_SIGNS |= {"±": r"\pm", "¬": r"\neg", "…": r"\dots", "⋮": r"\vdots", "√": r"\surd", "∞": r"\infty", "ℓ": r"\ell"}
_SIGNS |= {"⇒": r"\Rightarrow", "→": r"\to", "∈": r"\in", "∉": r"\notin", "∝": r"\propto", "∂": r"\partial"}
_SIGNS |= {"∫": r"\int", "∩": r"\cap", "∪": r"\cup", "‖": r"\Vert", "∇": r"\nabla", "⊥": r"\perp", "′": "{}'"}
_SIGNS |= {"⌊": r"\lfloor", "⌋": r"\rfloor", "⌈": r"\lceil", "⌉": r"\rceil", "½": r"\tfrac12", "∅": r"\emptyset"}
_SIGNS |= {"ε": r"\varepsilon", "φ": r"\varphi", "←": r"\leftarrow", "⇔": r"\Leftrightarrow", "÷": r"\div"}
_SIGNS |= {"″": "{}''", "∬": r"\iint"}
_GREEK = "αβγδζηθικλμνξπρστυχψωΓΔΘΛΞΠΣΥΦΨΩ"
_SIGNS |= {letter: f"\\{greek_name(letter)}" for letter in _GREEK}
_ACCENTS = {"\u0302": r"\hat", "\u0304": r"\bar", "\u0303": r"\tilde"}

_IN_MATH = {" ": r"\ ", "|": r"\vert ", "~": r"\sim ", "\\": r"\backslash ", "^": r"\hat{\ }", "<": "< ", "`": "{}'"}
_IN_MATH |= {character: "\\" + character for character in "{}_%&#"} | {"$": r"\${}", "'": "{}'"}
_IN_TEXT = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"}
_IN_TEXT |= {character: "\\" + character for character in "{}_%&#$"} | {"[": "{[}", "]": "{]}", "*": "{*}"}
_IN_TEXT |= {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", "--": "-{}-"}

_SCRIPT = f"[{SUPERSCRIPTS}]+|[{SUBSCRIPTS}]+"
_LETTER = rf"(?![{''.join(_SIGNS)}{SUPERSCRIPTS}{SUBSCRIPTS}]|.[\u0302-\u0304])[^\W\d_]"
_MATH_PIECE = re.compile(rf"(?P<word>(?:{_LETTER})+)|(?P<script>{_SCRIPT})|.[\u0302-\u0304]| [|+−=<>≤≥≠~∈∩∪] |.")
_TEXT_PIECE = re.compile(rf"(?P<math>(?:.[\u0302-\u0304]|[{''.join(_SIGNS)}{SUPERSCRIPTS}{SUBSCRIPTS}])+)|--|.")


def math(symbol: str) -> str:
    """A symbol written in Unicode, for math mode."""
    text = printable(symbol).translate(DECOMPOSED)

    def piece(match: re.Match[str]) -> str:
        found = match[0]
        if match["word"]:
            return found if len(found) == 1 and found.isascii() else rf"\text{{{found}}}"
        if match["script"]:
            # Two scripts of one kind on one base are an error; an empty base is not.
            follows_script = re.search(f"(^|{_SCRIPT})$", text[max(0, match.start() - 1) : match.start()])
            fresh = "{}" if follows_script and (found[0] in SUBSCRIPTS or match.start() == 0) else ""
            return f"{fresh}{'^' if found[0] in SUPERSCRIPTS else '_'}{{{unraised(found)}}}"
        if len(found) == 2:
            return f"{_ACCENTS[found[1]]}{{{math(found[0])}}}"
        if found == " | ":
            return r" \mid "
        found = found.strip() or found
        if found in "ΣΠ" and re.match(rf"[{SUBSCRIPTS}]* ?[\w(]", text[match.end() :]):
            return r"\sum " if found == "Σ" else r"\prod "
        if found in _SIGNS:
            return _SIGNS[found] + " " * _SIGNS[found][-1].isalpha()
        return _IN_MATH.get(found, found if found.isascii() else rf"\text{{{found}}}")

    return _MATH_PIECE.sub(piece, text)


def prose(text: str) -> str:
    """Any text, for text mode."""
    text = printable(text).translate(DECOMPOSED)
    return _TEXT_PIECE.sub(lambda m: f"${math(m[0])}$" if m["math"] else _IN_TEXT.get(m[0], m[0]), text)


class TexWriter(Writer):
    def operand(self, operator: Operator, index: int, arg: Expr) -> str:
        # A fraction bar, a root sign and a raised position do the work of brackets.
        if operator.name in ("/", "sqrt") or (operator.name == "^" and index):
            return self.write(arg, Level.ANY)
        text = super().operand(operator, index, arg)
        return f"{{{text}}}" if operator.name == "^" else text

    def is_quotient(self, expr: Expr) -> bool:
        return False

    def template(self, operator: Operator) -> str:
        return operator.latex or math(operator.text).replace(r"\#", "#") or rf"{math(operator.name)}\left(#*\right)"

    def raised(self, base: str, exponent: str) -> str | None:
        return None

    def number(self, text: str) -> str:
        text = re.sub(r"(\d+)/(\d+)", r"\\tfrac{\1}{\2}", text).replace("∞", r"\infty ")
        return re.sub(r"e\+?(-?\d+)", r" \\times 10^{\1}", text)

    def symbol(self, name: str) -> str:
        return math(name)

    def bracket(self, text: str) -> str:
        return rf"\left({text}\right)"


def aligned(links: Sequence[tuple[str, str]], width: int = 70) -> list[str]:
    """A step's chain as lines for `aligned`: the formula, then the numbers, on as few lines as fit."""
    first, rest = links[0][1], [f"{math(sign)} {text}" for sign, text in links[1:]]
    if rest and _length(whole := f"{first} &{' '.join(rest)}") < width * 0.7:
        return [whole]
    if not rest or _length(first) > width / 2:
        lines = [f"&{first}"]
    else:
        lines = [f"{first} &{rest.pop(0)}"]
        width -= _length(first)
    for index, link in enumerate(rest):
        if index and _length(lines[-1] + link) < width:
            lines[-1] += " " + link
        else:
            lines.append("&" + link)
    return lines


def _length(latex: str) -> int:
    """About how many characters wide it is."""
    return len(re.sub(r"\\(left|right|text|t?frac)|[{}^_ &]", "", re.sub(r"\\(cdot|times|mid|approx)", "··", latex)))
