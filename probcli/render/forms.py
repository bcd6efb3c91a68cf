"""The forms that a solution can be read in. Each is imported when it is asked for, as rich is slow to load."""

from importlib import import_module

from probcli.render.page import Page

_PAGES = {"text": "TextPage", "markdown": "MarkdownPage", "latex": "LatexPage"}


def page_for(form: str, digits: int) -> Page:
    """The page that writes text, markdown or latex."""
    page: Page = getattr(import_module(f"probcli.render.{form}"), _PAGES[form])(digits)
    return page
