"""Writing to a terminal or a pipe. Users' text stays text."""

from typing import TextIO

from admission.findings import printable


def wants_colour(stream: TextIO) -> bool:
    """Whether the stream is a terminal that shows colour, and NO_COLOR is not set."""
    if not stream.isatty():
        return False
    # rich is imported only for a terminal, so that a run in CI or in a Git hook starts sooner.
    from rich.console import Console

    console = Console(file=stream)
    return console.color_system is not None and not console.no_color


def painted(text: str, code: str, colour: bool) -> str:
    """The text, made printable and, if `colour` is set, given the style of rich that `code` names."""
    if not colour:
        return printable(text)
    from rich.style import Style

    return Style.parse(code).render(printable(text))


def write(text: str, stream: TextIO) -> None:
    """Print the text, with an escape for each character that the stream's encoding lacks."""
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)
