"""The Typer app: arguments in, a rendered solution and an exit status out."""
