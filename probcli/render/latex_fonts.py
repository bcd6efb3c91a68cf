"""Fonts for labels in scripts that pdflatex has none for. Such a document is for XeLaTeX."""

import unicodedata
from itertools import groupby

# The letters and signs outside ASCII that LaTeX's default fonts have.
_IN_DEFAULT_FONT = frozenset(
    "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿčČćĆěłŁńőřśšŠűźżžŽœŒ‘’“”–—£§¡¿°€µ"
)

# The first word of a character's Unicode name gives its script, but for these.
_EAST_ASIAN = ("Hiragana", "Katakana", "Ideographic", "Bopomofo", "Fullwidth", "Halfwidth")
_OWN_FONTS = {
    "Cjk": ("Noto Serif CJK SC", "Noto Sans CJK SC", "Songti SC", "SimSun", "Microsoft YaHei"),
    "Hangul": ("Noto Serif CJK KR", "Noto Sans CJK KR", "AppleMyungjo", "Malgun Gothic"),
    "Symbol": ("DejaVu Sans", "Noto Sans Symbols", "Segoe UI Symbol", "Apple Symbols"),
}
_BROAD_FONTS = ("DejaVu Serif", "DejaVu Sans", "FreeSerif", "Times New Roman", "Nirmala UI", "Arial Unicode MS")
# Letters of these scripts change their shape or their order within a word.
_SHAPED = ("Arabic", "Hebrew", "Devanagari", "Bengali", "Gurmukhi", "Gujarati", "Tamil", "Telugu", "Kannada", "Thai")

NOTICE = "% Compile with XeLaTeX, as pdflatex has no font for some of the labels.\n% !TEX program = xelatex\n"
_SETUP = r"""\usepackage{fontspec}
\tracinglostchars=2
\TeXXeTstate=1
\XeTeXlinebreaklocale "zh"
% Makes #1 the font #3, if #1 is not yet chosen and that font is installed and has the character #2.
\newcommand{\tryfont}[4]{\ifdefined#1\else\IfFontExistsTF{#3}{%
  \font\probe="#3"\relax\iffontchar\probe`#2\relax\newfontfamily#1{#3}[#4]\fi}{}\fi}
"""


def needs_xelatex(body: str) -> bool:
    return any(not character.isascii() for character in set(body) - _IN_DEFAULT_FONT)


def with_fonts(body: str) -> tuple[str, str]:
    """The lines for the preamble, and `body` with each run of another script in its font."""
    samples: dict[str, str] = {}
    pieces = []
    for script, characters in groupby(zip(_scripts(body), body, strict=True), key=lambda pair: pair[0]):
        run = "".join(character for _, character in characters)
        if script:
            samples.setdefault(script, run[0])
            is_right_to_left = unicodedata.bidirectional(run[0]) in ("R", "AL")
            run = rf"\leavevmode\beginR {run}\endR" if is_right_to_left else run
            run = rf"{{\font{script} {run}}}"
        pieces.append(run)
    return _SETUP + "".join(_font_choice(script, sample) for script, sample in samples.items()), "".join(pieces)


def _scripts(text: str) -> list[str]:
    """The script of each character. A space between two words of one script is of that script."""
    scripts = [_script_of(character) for character in text]
    for index in range(1, len(text) - 1):
        is_inner_space = text[index] == " " and scripts[index - 1] == scripts[index + 1]
        if is_inner_space or unicodedata.category(text[index]) in ("Mn", "Mc", "Cf"):
            scripts[index] = scripts[index - 1]
    return scripts


def _script_of(character: str) -> str:
    """Empty for a character that XeLaTeX's default font has."""
    if character.isascii() or character in _IN_DEFAULT_FONT:
        return ""
    word = unicodedata.name(character, "Symbol").replace("-", " ").split()[0].title()
    if word in _EAST_ASIAN or "\u3000" <= character <= "\u303f":
        return "Cjk"
    if word == "Latin":
        return ""
    return word if word.isalpha() and (character.isalpha() or word in _SHAPED) else "Symbol"


def _font_choice(script: str, sample: str) -> str:
    """Fonts differ from one computer to the next, so the document looks for one when it is compiled."""
    names = (*_OWN_FONTS.get(script, (f"Noto Serif {script}", f"Noto Sans {script}")), *_BROAD_FONTS)
    options = f"Script={script}" if script in _SHAPED else ""
    tries = "".join(f"\\tryfont\\font{script}{{{sample}}}{{{name}}}{{{options}}}\n" for name in names)
    return f"{tries}\\providecommand{{\\font{script}}}{{}}\n"
