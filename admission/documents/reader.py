"""Reads YAML and JSON into documents, and names the cause when that fails."""

import codecs
import json
import re
from collections.abc import Callable
from typing import Any

import yaml

from admission.documents import scalars
from admission.documents.tree import Builder, Node, Unreadable

# Gives the value of a scalar that has no quotes or tag.
Plain = Callable[[str], scalars.Scalar]

UNRENDERED = (
    "this is an unrendered template; pipe in the result: `helm template CHART | vc-admission check -`"
)

_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"')
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\n\[\]{}]|[^\s,:\[\]{}"]+')
_BLANK = re.compile(r"\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_TEMPLATE_ACTION = re.compile(rb"""(?:^|[:-] )\s*\{\{""")
_HELM_VALUE = re.compile(rb"\{\{[^{}\n]{0,200}\.(?:Values|Release|Chart)\b")
_TAG_DIRECTIVE = re.compile(rb"%TAG[ \t]+![\w-]*!?[ \t]+\S+")
# libyaml compares each %TAG directive with all before it, and copies its prefix into every tag that uses it.
_MAX_TAG_DIRECTIVE_BYTES = 4096
_SLASH_COMMENT = rb"^\s*/[/*]"
_NO_SUCH_COMMENT = "neither YAML nor JSON has comments like this one; remove it"
# What a line beside a syntax error may hold, and why that is the likely cause.
_CAUSES = (
    (rb"^[ -]*\t(?!\s*[\"{}\[\]])", "this line is indented with a tab; YAML takes only spaces"),
    (rb"^```", "this line is a Markdown fence; remove it"),
    (_SLASH_COMMENT, _NO_SUCH_COMMENT),
    (rb"^(<{7}|={7}|>{7})", "this line marks a merge conflict; resolve it"),
    (rb"^[^#]*\xc2\xa0", "this line has a no-break space; put a plain space in its place"),
    (rb"^[^#]*\xe2\x80[\x98\x99\x9c\x9d]", "this line has curly quotes; use straight ones"),
)


def read_configuration(content: bytes, plain: Plain = scalars.plain) -> Any:
    """The value of the first document, or an empty map if there is none. Raises `Unreadable`."""
    documents = read_documents(content, plain)
    return documents[0].value if documents else {}


def read_documents(content: bytes, plain: Plain = scalars.plain) -> list[Node]:
    """The documents that are not empty. Raises `Unreadable`."""
    builder = Builder()
    try:
        if (text := _json_text(content)) is not None:
            _read_json(text, builder, plain)
        else:
            # Joining files with `cat` leaves their byte order marks, which kubectl skips.
            _read_yaml(content := content.replace(b"\n" + codecs.BOM_UTF8, b"\n"), builder, plain)
    except yaml.reader.ReaderError as error:
        raise _not_text(content, error) from None
    except yaml.MarkedYAMLError as error:
        raise _broken(content, error) from None
    except Unreadable as error:
        raise _template(content, error.line, error.line) or error from None
    return [document for document in builder.documents if document.value is not None]


def _json_text(content: bytes) -> str | None:
    """The text, if it is JSON objects. YAML has neither JSON's surrogate pairs nor objects in a row."""
    if not _JSON_START.match(content):
        return None
    try:
        text, position = content.decode("utf-8-sig"), 0
        while (blank := _BLANK.match(text, position)) and blank.end() < len(text):
            _, position = json.JSONDecoder().raw_decode(text, blank.end())
    except (ValueError, RecursionError):
        return None
    return text


def _read_json(text: str, builder: Builder, plain: Plain) -> None:
    line = 1
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            line += 1
        elif token in "{[":
            builder.begin({} if token == "{" else [], line)
        elif token in "}]":
            builder.end()
        elif token[0] != '"':
            builder.scalar(plain(token), line)
        else:
            builder.scalar(
                _SURROGATE.sub("\ufffd", json.loads(token)) if "\\" in token else token[1:-1], line
            )


def _read_yaml(content: bytes, builder: Builder, plain: Plain) -> None:
    # Without its zero bytes, a directive in UTF-16 reads as it does in UTF-8.
    if sum(map(len, _TAG_DIRECTIVE.findall(content.replace(b"\0", b"")))) > _MAX_TAG_DIRECTIVE_BYTES:
        raise Unreadable(0, f"has over {_MAX_TAG_DIRECTIVE_BYTES:,} bytes of %TAG directives; remove them")
    # Events only: libyaml's composer recurses in C, where deep nesting ends the process.
    for event in yaml.parse(content, yaml.CSafeLoader):
        line = event.start_mark.line + 1 if event.start_mark else 0
        if isinstance(event, yaml.ScalarEvent):
            value: scalars.Scalar = event.value
            is_plain = event.tag is None and not event.style
            try:
                if is_plain:
                    value = plain(event.value)
                elif event.tag:
                    value = scalars.tagged(event.tag, event.value)
            except ValueError as error:
                raise Unreadable(line, str(error)) from None
            builder.scalar(value, line, event.anchor, merges=is_plain and value == "<<")
        elif isinstance(event, yaml.CollectionStartEvent):
            builder.begin({} if isinstance(event, yaml.MappingStartEvent) else [], line, event.anchor)
        elif isinstance(event, yaml.CollectionEndEvent):
            builder.end()
        elif isinstance(event, yaml.AliasEvent):
            builder.alias(event.anchor or "", line)


def _not_text(content: bytes, error: yaml.reader.ReaderError) -> Unreadable:
    """The fault to report for bytes that YAML does not take as text."""
    if b"\0" in content:
        return Unreadable(0, "this is a binary file, or UTF-16 without a byte order mark; save it as UTF-8")
    line = content.count(b"\n", 0, error.position) + 1
    if "control" in error.reason:
        return Unreadable(line, f"YAML does not allow the control character U+{error.character:04X}")
    return Unreadable(line, "this line is not UTF-8; save the file as UTF-8")


def _broken(content: bytes, error: yaml.MarkedYAMLError) -> Unreadable:
    """The fault to report for a syntax error, with its likely cause if the lines nearby show one."""
    last = error.problem_mark.line + 1 if error.problem_mark else 0
    first = error.context_mark.line + 1 if error.context_mark else last
    # A scanner's fault lies in the token that began at the context; a parser's context is a whole block.
    start = first if isinstance(error, yaml.scanner.ScannerError) else last
    if re.match(_SLASH_COMMENT, content):
        return Unreadable(1, _NO_SUCH_COMMENT)
    # A line that can pass for text is found to be wrong only on the next one.
    start = max(min(start, last - 1), 1)
    if template := _template(content, start, last):
        return template
    for number, text in reversed(list(enumerate(content.splitlines()[start - 1 : last], start))):
        for pattern, cause in _CAUSES:
            if re.search(pattern, text):
                return Unreadable(number, f"{cause} ({error.problem})")
    context = f" ({error.context} from line {first})" if error.context and first != last else ""
    language = "JSON" if _JSON_START.match(content) else "YAML"
    return Unreadable(last, f"broken {language}: {error.problem}{context}")


def _template(content: bytes, first: int, last: int) -> Unreadable | None:
    """The fault to report if the lines where reading failed, or any others, are a Helm template's."""
    for number, text in enumerate(content.splitlines()[first - 1 : last], first):
        if _TEMPLATE_ACTION.search(text):
            return Unreadable(number, UNRENDERED)
    if value := _HELM_VALUE.search(content):
        return Unreadable(content.count(b"\n", 0, value.start()) + 1, UNRENDERED)
    return None
