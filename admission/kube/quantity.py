"""Resource quantities such as `500m` or `2Gi`, parsed as Kubernetes does, into whole nano-units."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from admission.findings import printable
from admission.kube.memo import memoized

# A quantity in JSON, where it may be a bare number.
Quantity = str | int | float

# Resource name -> nano-units.
Amounts = Mapping[str, int]

K = TypeVar("K")

UNIT = 10**9
MILLI = 10**6
HOW_TO_WRITE = "write it like 2, 500m or 4Gi"

_SYNTAX = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?[0-9]+))?")
_BINARY = {prefix: 1024 ** (power + 1) for power, prefix in enumerate("KMGTPE")}
_DECIMAL = {"n": -9, "u": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_USUAL_UNITS = {"": UNIT, "m": MILLI} | {f"{prefix}i": size * UNIT for prefix, size in _BINARY.items()}
_BINARY_CAP = (2**63 - 1) * UNIT
# Digits and exponents are capped here, far above any real amount, so that `1e999999999` is cheap to parse.
_MAX_DIGITS = 100


def parse(quantity: Quantity) -> int | None:
    """The amount in nano-units, rounded away from zero, or None if it is not a quantity."""
    if isinstance(quantity, str):
        return _parse(quantity)
    return quantity * UNIT if isinstance(quantity, int) else _parse(str(quantity))


def amounts(quantities: Mapping[str, Quantity] | None) -> dict[str, int]:
    """A resource list in nano-units. Entries that are not quantities are left out."""
    parsed = {}
    for name, value in quantities.items() if quantities else ():
        if (amount := _parse(value) if isinstance(value, str) else parse(value)) is not None:
            parsed[name] = amount
    return parsed


def add_to(total: dict[str, int], more: Amounts, times: int = 1) -> None:
    """Add `more`, multiplied by `times`, to `total` in place."""
    for name, amount in more.items():
        total[name] = total.get(name, 0) + times * amount


def add_all(totals: dict[K, int], amounts: Mapping[K, int], sign: int) -> dict[K, int]:
    """Add amounts to totals, in place. A total of zero is removed, so that what is gone takes no memory."""
    for key, amount in amounts.items():
        if total := totals.get(key, 0) + sign * amount:
            totals[key] = total
        else:
            totals.pop(key, None)
    return totals


@memoized
def _parse(text: str) -> int | None:
    # Nearly every quantity is a few digits and a unit.
    number = text.rstrip("KMGTim")
    if len(number) < 20 and number.isdecimal() and number.isascii():
        nanos = int(number) * _USUAL_UNITS.get(text[len(number) :], 0)
        if 0 < nanos <= _BINARY_CAP:
            return nanos
    text = text.strip()
    match = _SYNTAX.fullmatch(text)
    if not text or match is None:
        return None
    sign, whole, fraction, binary, decimal, written_exponent = match.groups("")
    exponent = _exponent(written_exponent) if written_exponent else _DECIMAL.get(decimal, 0)
    if exponent is None:
        return None
    # Go reads a quantity without digits as 0, but only where the suffix lets it work in 64 bits.
    if not (whole or fraction) and (exponent < -9 or binary in ("P", "E")):
        return None
    digits = (whole + fraction).lstrip("0")
    kept, dropped = digits[:_MAX_DIGITS], digits[_MAX_DIGITS:]
    mantissa = (int(kept or "0") + bool(dropped.strip("0"))) * _BINARY.get(binary, 1)
    shift = exponent + 9 - len(fraction) + len(dropped)
    if shift >= 0:
        nanos = mantissa * 10 ** min(shift, _MAX_DIGITS)
    else:
        nanos = -(-mantissa // 10 ** min(-shift, 2 * _MAX_DIGITS))
    if binary:
        nanos = min(nanos, _BINARY_CAP)
    return -nanos if sign == "-" else nanos


def _exponent(text: str) -> int | None:
    """The exponent as a number, or None if it doesn't fit the int64 that Go parses it into."""
    digits = text.lstrip("+-").lstrip("0") or "0"
    if len(digits) > 19 or int(digits) >= 2**63:
        return None
    return -int(digits) if text[0] == "-" else int(digits)


def is_whole(nanos: int) -> bool:
    """Whether Kubernetes treats the amount as a whole number. It rounds up to thousandths first."""
    return -(-nanos // MILLI) % 1000 == 0


def show(nanos: int) -> str:
    """The amount as people write it: `1500m`, `4` or `2Gi`."""
    if nanos % UNIT:
        suffix, size = next(unit for unit in (("m", MILLI), ("u", 1000), ("n", 1)) if nanos % unit[1] == 0)
        return f"{nanos // size}{suffix}"
    units = nanos // UNIT
    if abs(units) >= 2**20:
        spellings = [(f"{p}i", size) for p, size in _BINARY.items()]
        spellings += [(p, 10**power) for p, power in _DECIMAL.items() if power > 0]
        fitting = [f"{units // size}{suffix}" for suffix, size in spellings if units % size == 0]
        return min([*fitting, str(units)], key=len)
    return str(units)


def figure(resource: str, amount: int) -> str:
    """A resource and its amount as flags and kubectl write them, such as `nvidia.com/gpu=8`."""
    return f"{printable(resource[:120])}={show(amount)}"


def total(pods: Sequence[tuple[int, Amounts]]) -> dict[str, int]:
    sums: dict[str, int] = {}
    for count, each in pods:
        add_to(sums, each, count)
    return sums


def cheapest(pods: Sequence[tuple[int, Amounts]], members: int) -> Amounts:
    """A lower bound on what any `members` of these pods need, worked out for each resource by itself."""
    spare = sum([count for count, _ in pods]) - members
    if spare <= 0:
        return total(pods)
    prices: dict[str, list[tuple[int, int]]] = {}
    for count, each in pods:
        for key, amount in each.items():
            prices.setdefault(key, []).append((amount, count))
    least = {}
    for key, offers in prices.items():
        least[key], to_leave_out = 0, spare
        for amount, count in sorted(offers, reverse=True):
            left_out = min(count, to_leave_out)
            to_leave_out -= left_out
            least[key] += (count - left_out) * amount
    return least
