"""What a YAML scalar means to kubectl, whose parser follows neither YAML 1.1 nor 1.2 to the letter."""

import base64
import math
import re
import struct

from admission.documents import numbers
from admission.findings import quoted

Scalar = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
    **dict.fromkeys((".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"), math.inf),
    **dict.fromkeys(("-.inf", "-.Inf", "-.INF"), -math.inf),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_DECIMAL = re.compile(r"[-+0-9.eE]+")
_TAGGED_TYPES: dict[str, tuple[type, ...]] = {
    "null": (type(None),),
    "bool": (bool,),
    "int": (int,),
    "float": (int, float),
}


def plain(text: str) -> Scalar:
    """The value of a scalar without quotes or a tag. Dates and `1:30` are strings."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] == ".":
        number = numbers.floating(text)
    elif text[0] in "+-0123456789":
        digits = text.replace("_", "")
        if (whole := numbers.integer_literal(digits)) is not None:
            return whole
        number = numbers.floating(digits) if _DECIMAL.fullmatch(digits) else None
    else:
        return text
    return text if number is None else number


def as_written(text: str) -> Scalar:
    """The value of such a scalar in a string field, where `true` and `1.10` stay text."""
    return None if _WORDS.get(text, text) is None else text


def tagged(tag: str, text: str) -> Scalar:
    """The value of a tagged scalar; a string if the tag is unknown. Raises ValueError on a mismatch."""
    name = tag.removeprefix("tag:yaml.org,2002:")
    if name == "binary":
        try:
            return base64.b64decode(text).decode(errors="replace")
        except ValueError:
            raise ValueError("this !!binary value is not base64") from None
    if name not in _TAGGED_TYPES:
        return text
    if type(value := plain(text)) not in _TAGGED_TYPES[name]:
        raise ValueError(f"{quoted(text)} is not a !!{name}")
    return value


def as_value(value: Scalar) -> Scalar:
    """The value once it is JSON, where `2.0` and `1e3` are whole numbers. Raises ValueError."""
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        raise ValueError(f"{as_key(value)} is a number that JSON can't hold; put it in quotes")
    return int(value) if value.is_integer() and abs(value) < 2**63 else value


def as_key(value: Scalar) -> str:
    """The value as a JSON key: `on` is "true", and `0x10` is "16". Raises ValueError."""
    if isinstance(value, str):
        return value
    if value is None:
        raise ValueError("a key can't be null or empty; put it in quotes")
    return _float_key(value) if isinstance(value, float) else str(value).lower()


def _float_key(value: float) -> str:
    """Go's shortest `%g` for the nearest 32-bit float."""
    if math.isnan(value):
        return ".nan"
    if math.isinf(single := _single(value)):
        return ".inf" if value > 0 else "-.inf"
    digits = next(n for n in range(1, 10) if _single(float(f"{single:.{n}g}")) == single)
    shortest = float(f"{single:.{digits}g}")
    return f"{shortest:.{digits - 1}e}" if abs(shortest) >= 1e6 else f"{shortest:.9g}"


def _single(value: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.inf
