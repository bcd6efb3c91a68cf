"""Formulas and prose as LaTeX, for documents, Markdown and JSON. Whatever a symbol holds stays text."""

import re
from collections.abc import Iterator, Sequence

from probcli.core.formula.expr import Call, Expr, Level, Operator
from probcli.render.characters import DECOMPOSED, SUBSCRIPTS, SUPERSCRIPTS, greek_name, printable, unraised
from probcli.render.prose import Link
from probcli.render.textbook import Case, Textbook

_SIGNS = {"−": "-", "·": r"\cdot", "×": r"\times", "≈": r"\approx", "≤": r"\le", "≥": r"\ge", "≠": r"\ne"}
_SIGNS |= {"±": r"\pm", "¬": r"\neg", "…": r"\dots", "⋮": r"\vdots", "√": r"\surd", "∞": r"\infty", "ℓ": r"\ell"}
_SIGNS |= {"⇒": r"\Rightarrow", "→": r"\to", "∈": r"\in", "∉": r"\notin", "∝": r"\propto", "∂": r"\partial"}
_SIGNS |= {"∫": r"\int", "∩": r"\cap", "∪": r"\cup", "‖": r"\Vert", "∇": r"\nabla", "⊥": r"\perp", "′": "{}'"}
_SIGNS |= {"⌊": r"\lfloor", "⌋": r"\rfloor", "⌈": r"\lceil", "⌉": r"\rceil", "½": r"\tfrac12", "∅": r"\emptyset"}
_SIGNS |= {"ε": r"\varepsilon", "φ": r"\varphi", "←": r"\leftarrow", "⇔": r"\Leftrightarrow", "÷": r"\div"}
_SIGNS |= {"″": "{}''", "∬": r"\iint", "⊂": r"\subset", "⊆": r"\subseteq", "↔": r"\leftrightarrow", "⋯": r"\cdots"}
_SIGNS |= {"♠": r"\spadesuit", "♥": r"\heartsuit", "♦": r"\diamondsuit", "♣": r"\clubsuit", "≡": r"\equiv"}
_GREEK = "αβγδζηθικλμνξπρστυχψωΓΔΘΛΞΠΣΥΦΨΩ"
_SIGNS |= {letter: f"\\{greek_name(letter)}" for letter in _GREEK}
_ACCENTS = {"\u0302": r"\hat", "\u0304": r"\bar", "\u0303": r"\tilde"}

_IN_MATH = {" ": r"\ ", "|": r"\vert ", "~": r"\sim ", "\\": r"\backslash ", "^": r"\hat{\ }", "<": "< ", "`": "{}'"}
_IN_MATH |= {character: "\\" + character for character in "{}_%&#"} | {"$": r"\${}", "'": "{}'"}
_IN_TEXT = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"}
_IN_TEXT |= {character: "\\" + character for character in "{}_%&#$"} | {"[": "{[}", "]": "{]}", "*": "{*}"}
_IN_TEXT |= {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", "--": "-{}-"}

_LONGEST_FRACTION = 60
_SCRIPT = f"[{SUPERSCRIPTS}]+|[{SUBSCRIPTS}]+"
_LETTER = rf"(?![{''.join(_SIGNS)}{SUPERSCRIPTS}{SUBSCRIPTS}]|.[\u0302-\u0304])[^\W\d_]"
# Vowel signs and points, which belong to their word.
_MARK = r"[\u0591-\u05c7\u064b-\u065f\u0900-\u0eff]"
# A run of Greek letters this long is a word, and not a product.
_GREEK_WORD = r"[\u0386-\u03ce]{5,}|[α-ωΑ-Ω]*[άέήίόύώ][\u0386-\u03ce]*"
# Hebrew and Arabic words stay together, or they would be set in the wrong order.
_RIGHT_TO_LEFT = r"[\u0590-\u06ff]+(?: [\u0590-\u06ff]+)*"
# The end of a numeral such as 1e-20.
_EXPONENT = r"(?<=\d)e[-+]\d+"
# The law of a variable, as in f_X(x) or F_{X + Y}(z).
_LAW = r"(?<!\w)(?P<law>[fFpM])_(?P<of>[A-Z][\d₀-₉]*|\{[^{}]+\})(?=\()"
_MATH_PIECE = re.compile(
    rf"{_LAW}|(?P<big>[ΣΠ])(?: |(?=[{SUBSCRIPTS}]* ?[\w(]))"
    rf"|(?P<word>{_GREEK_WORD}|{_RIGHT_TO_LEFT}|(?!{_EXPONENT})(?:{_LETTER}{_MARK}*)+)"
    rf"|(?P<exponent>{_EXPONENT})|(?P<script>{_SCRIPT})|</?s>|.[\u0302-\u0304]| [|+−=<>≤≥≠~∈∩∪] |."
)
_TEXT_PIECE = re.compile(
    rf"{_GREEK_WORD}|(?P<math>(?:.[\u0302-\u0304]|[{''.join(_SIGNS)}{SUPERSCRIPTS}{SUBSCRIPTS}])+)|--|."
)
_LOW_BRACKETS = re.compile(r"\\left([(\[](?:(?!\\(?:left|right|frac|binom|sum|prod|int|begin)).)*)\\right([)\]])(?!_)")
_BIG_SIGNS = {"Σ": r"\sum ", "Π": r"\prod "}


def math(symbol: str) -> str:
    """A symbol written in Unicode, for math mode."""
    return _MATH_PIECE.sub(_math_piece, printable(symbol).translate(DECOMPOSED))


def _math_piece(match: re.Match[str]) -> str:
    found = match[0]
    if match["law"]:
        return f"{match['law']}_{{{math(match['of'].strip('{}'))}}}"
    if match["big"]:
        return _BIG_SIGNS[match["big"]]
    if match["word"]:
        return _word(found)
    if match["exponent"]:
        return _power_of_ten(found)
    if match["script"]:
        return _script(found, match.string[: match.start()])
    if found in ("<s>", "</s>"):
        return rf"\langle\text{{{found[1:-1]}}}\rangle "
    if len(found) == 2:
        return f"{_ACCENTS[found[1]]}{{{math(found[0])}}}"
    return r" \mid " if found == " | " else _sign(found.strip() or found)


def _word(word: str) -> str:
    """Upright, unless it is a letter, a product such as XY, a differential or a sum of squares such as Sxy."""
    if re.fullmatch("S[xy]{2}", word):
        return f"S_{{{word[1:]}}}"
    return word if re.fullmatch("[A-Za-z]|[U-Z]{2,3}|d[xyz]|xy", word) else rf"\text{{{word}}}"


def _power_of_ten(exponent: str) -> str:
    return rf" \times 10^{{{exponent.lstrip('e+')}}}"


def _script(script: str, before: str) -> str:
    """Two scripts of one kind on one base are an error, so a script after another gets an empty base."""
    is_raised = script[0] in SUPERSCRIPTS
    needs_base = not before or (not is_raised and before[-1] in SUPERSCRIPTS)
    return f"{'{}' if needs_base else ''}{'^' if is_raised else '_'}{{{unraised(script)}}}"


def _sign(character: str) -> str:
    if command := _SIGNS.get(character):
        return f"{command} " if command[-1].isalpha() else command
    return _IN_MATH.get(character, character if character.isascii() else rf"\text{{{character}}}")


def prose(text: str) -> str:
    """Any text, for text mode."""
    text = printable(text).translate(DECOMPOSED)
    text = _TEXT_PIECE.sub(lambda m: f"${math(m[0])}$" if m["math"] else _IN_TEXT.get(m[0], m[0]), text)
    return re.sub(r"(?<=[ (])'(?=\w|$)", "`", text)  # An opening quote.


class TexWriter(Textbook):
    times = r" \cdot "

    def formula(self, expr: Expr) -> str:
        """Brackets stretch only round what is tall, as those that do are set off by a space: Φ (z)."""
        text = super().formula(expr)
        while _LOW_BRACKETS.search(text):
            text = _LOW_BRACKETS.sub(r"\1\2", text)
        return text

    def display(self, expr: Expr) -> str:
        return self.formula(expr)

    def call(self, call: Call) -> str:
        if call.name == "matrix":
            rows = r" \\ ".join(" & ".join(row) for row in self.entries(call.args))
            return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"
        return super().call(call)

    def piecewise(self, cases: Sequence[Case]) -> str:
        rows = (
            rf"{value} & \text{{if }} {where}" if where else rf"{value} & \text{{otherwise}}" for value, where in cases
        )
        gap = r" \\[1.5ex] " if any(r"\frac" in value for value, _ in cases) else r" \\ "
        return r"\begin{cases} " + gap.join(rows) + r" \end{cases}"

    def operand(self, operator: Operator, index: int, arg: Expr) -> str:
        # A fraction bar, a root sign and a raised position do the work of brackets.
        if operator.name in ("/", "sqrt") or (operator.name == "^" and index):
            return self.write(arg, Level.ANY)
        return super().operand(operator, index, arg)

    def numerator(self, top: Expr) -> Expr:
        return top

    def quotient(self, top: str, bottom: str) -> str:
        """A fraction cannot be broken across lines, so one that is too long has a slash."""
        if max(width_of(top), width_of(bottom)) > _LONGEST_FRACTION:
            return rf"{self.bracket(top)} \big/ {self.bracket(bottom)}"
        return rf"\frac{{{top}}}{{{bottom}}}"

    def power(self, base: str, exponent: str) -> str:
        is_closed = base.endswith(r"\right)") or len(base) == 1
        return f"{base}^{{{exponent}}}" if is_closed else f"{{{base}}}^{{{exponent}}}"

    def joined(self, left: str, joint: str, right: str) -> str:
        """A space ends the name of a command such as \\pi, and has no other effect."""
        return left + (" " if not joint and left[-1].isalpha() else joint) + right

    def is_quotient(self, expr: Expr) -> bool:
        return False

    def template(self, operator: Operator) -> str:
        from_text = math(operator.text).replace(r"\#", "#").replace("[#*]", r"\left[#*\right]")
        return operator.latex or from_text or rf"{math(operator.name)}\left(#*\right)"

    def number(self, text: str) -> str:
        text = re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", text).replace("∞", r"\infty ")
        return re.sub(_EXPONENT, lambda exponent: _power_of_ten(exponent[0]), text)

    def symbol(self, name: str) -> str:
        return math(name)

    def function_name(self, name: str) -> str:
        return f"\\{name}"

    def bracket(self, text: str) -> str:
        return rf"\left({text}\right)"


def aligned(links: Sequence[Link], width: int = 76) -> str:
    """A chain as an `aligned` block's lines: the formula, then the numbers, on as few lines as fit."""
    first, rest = links[0].text, [f"{math(sign)} {text}" for sign, text in links[1:]]
    if rest and width_of(whole := f"{first} &{' '.join(rest)}") < width * 0.8:
        return whole
    if rest and width_of(first) <= width / 3:
        width -= width_of(first)
        left, lines = f"{first} ", _broken(rest.pop(0), width)
    else:
        left, lines = "", _broken(first, width)
    for index, link in enumerate(rest):
        if index and width_of(lines[-1] + link) < width:
            lines[-1] += " " + link
        else:
            lines += _broken(link, width)
    return left + " \\\\\n".join(f"&{line}" for line in lines)


def _broken(latex: str, width: int) -> list[str]:
    """A formula on as many lines as it takes, broken before its signs."""
    if width_of(latex) <= width:
        return [latex]
    premise, arrow, rest = latex.partition(r"\quad\Rightarrow\quad")
    if arrow and premise.count("{") == premise.count("}"):
        return [*_broken(premise, width), *_broken(rf"\Rightarrow\ {rest}", width)]
    # A \left must be on the line of its \right.
    latex = re.sub(r"\\right(?![a-z])", r"\\bigr", re.sub(r"\\left(?![a-z])", r"\\bigl", latex))
    lines = [""]
    for term in _terms(latex, width):
        if lines[-1] and width_of(lines[-1] + term) > width:
            lines.append(r"\quad {}")
        lines[-1] += term
    return lines


def _terms(latex: str, width: int) -> Iterator[str]:
    """Where a long line may break: between terms, and inside one only if it is too long itself."""
    for term in _pieces(latex, r"(?<!\\) (?=[-+=] )"):
        yield from (
            [term] if width_of(term) <= width else _pieces(term, r"(?<!\\) (?=\\cdot |\\big/ )|(?<=,) |(?<=,\\ )")
        )


def _pieces(latex: str, gaps: str) -> Iterator[str]:
    """The pieces between those `gaps` that are outside all braces and environments."""
    start = 0
    for gap in re.finditer(gaps, latex):
        piece = re.sub(r"\\[{}]", "", latex[start : gap.start()])
        if piece.count("{") == piece.count("}") and piece.count(r"\begin") == piece.count(r"\end"):
            yield latex[start : gap.start()]
            start = gap.start()
    yield latex[start:]


def width_of(latex: str) -> int:
    """About how many digits wide it is when set."""
    text = re.sub(r"\\begin\{\w+\}(.*?)\\end\{\w+\}", lambda block: max(block[1].split(r"\\"), key=len), latex)
    text = re.sub("[\u2e80-\ud7af]", "··", text)  # East Asian characters are wide.
    text = re.sub(r"\\(left|right|big[lr]?|text|operatorname|hat|bar)(?![a-z])", "", text)
    text = re.sub(r"\\(cdot|times|mid|approx|sum|int|[lg]e|ln)(?![a-z])|[-+=<>A-Z]", "··", text)
    text = re.sub(r"\\(?!t?frac)[A-Za-z·]+", "·", text)
    # From the inside out, a fraction is as wide as its longer line.
    while (flat := re.sub(r"\\t?frac\{([^{}]*)\}\{([^{}]*)\}", _longer, _unbraced(text))) != text:
        text = flat
    return len(re.sub(r"[{}^_&$]|(?<![a-z]) | (?![a-z])", "", text))


def _longer(fraction: re.Match[str]) -> str:
    return max(fraction[1], fraction[2], key=len)


def _unbraced(text: str) -> str:
    """Without the innermost braces, unless they are a fraction's."""
    return re.sub(r"(?<!frac)(?<!\})\{([^{}]*)\}", r"\1", text)
