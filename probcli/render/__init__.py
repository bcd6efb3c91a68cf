"""A solution as text, JSON, Markdown, LaTeX, CSV or a picture. Nothing here knows a command."""
