"""Running text as tokens, for `smooth` and `classify`."""

import re

_PATTERNS = {"words": re.compile(r"\w+"), "chars": re.compile(r"\w")}
KINDS = tuple(_PATTERNS)


def tokenise(text: str, kind: str) -> list[str]:
    """Lower-cased runs of letters, digits and `_`; or with "chars" each one alone, for text with no spaces."""
    return _PATTERNS[kind].findall(text.lower())
