"""Prints a view once, or again and again under `--watch`."""

import asyncio
import os
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import NamedTuple

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from admission.documents.writer import as_report
from admission.findings import printable
from admission.kube.decoding import Json
from admission.terminal import write
from admission.views.table import Screen
from informers.errors import ApiError

# A watch reads everything again, so it rests for at least this long, and for this many times what that took.
_MIN_REST_SECONDS, _REST_FACTOR = 2, 4

_TABLES = ("text", "wide")


class Picture(NamedTuple):
    """One look at the cluster."""

    report: Json
    draw: Callable[[Screen], Iterable[str]]
    # What could not be seen.
    notes: list[str]


def _screen(console: Console, *, is_wide: bool) -> Screen:
    is_terminal = sys.stdout.isatty()
    has_colour = is_terminal and console.color_system is not None and not console.no_color
    must_fit = (is_terminal or "COLUMNS" in os.environ) and not is_wide
    return Screen(console.width if must_fit else None, has_colour, console.options.ascii_only)


def _text(picture: Picture, console: Console, output: str) -> str:
    if output in _TABLES:
        return "\n".join(picture.draw(_screen(console, is_wide=output == "wide")))
    return as_report(picture.report | {"notes": picture.notes}, output)


async def show(look: Callable[[], Awaitable[Picture]], *, output: str, watch: bool) -> None:
    console, is_table = Console(file=sys.stdout), output in _TABLES
    if watch and sys.stdout.isatty() and is_table:
        with Live(console=console, auto_refresh=False) as live:
            async for picture, trouble in _looks(look):
                notes = [Text(printable(note), "dim") for note in (*picture.notes, *trouble)]
                table = Text.from_ansi(_text(picture, console, output), no_wrap=output != "wide")
                live.update(Group(*notes, table), refresh=True)
    told: set[str] = set()
    async for picture, trouble in _looks(look):
        if not trouble:
            write(_text(picture, console, output) + ("\n" if watch and is_table else ""), sys.stdout)
            sys.stdout.flush()
        for note in (*(picture.notes if is_table else ()), *trouble):
            if note not in told:
                told.add(note)
                write(f"vc-admission: {printable(note)}", sys.stderr)
        if not watch:
            return


async def _looks(look: Callable[[], Awaitable[Picture]]) -> AsyncIterator[tuple[Picture, list[str]]]:
    """Each new picture. After the first, a failed look gives the last one again, with what went wrong."""
    started = time.monotonic()
    yield (picture := await look()), []
    while True:
        await asyncio.sleep(max(_MIN_REST_SECONDS, _REST_FACTOR * (time.monotonic() - started)))
        started = time.monotonic()
        try:
            picture, trouble = await look(), []
        except ApiError as error:
            trouble, started = [f"this is out of date: {error}"], time.monotonic()
        yield picture, trouble
