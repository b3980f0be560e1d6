import gc

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from informers.decoding import decode
from informers.errors import ApiError

TEXT = st.text('"\\[]{}aé\n', max_size=5)
VALUES = st.recursive(
    TEXT | st.none(), lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=8
)


@given(VALUES)
def test_only_the_part_that_is_too_deep_is_lost(value):
    deep = orjson.Fragment(b"[" * 1100 + orjson.dumps(value) + b"]" * 1100)
    decoded = decode(orjson.dumps({"a": value, "b": deep, "c": value, "d": deep, "e": 1}), "test")
    assert (decoded["a"], decoded["c"], decoded["e"]) == (value, value, 1)
    assert orjson.dumps(decoded["b"]) == orjson.dumps(decoded["d"]) == b"[" * 199 + b"null" + b"]" * 199


def test_bytes_that_are_not_utf8_are_replaced():
    assert decode(b'{"a\xff": "\xed\xa0", "b": "\xc3\xa9"}', "test") == {"a\ufffd": "\ufffd\ufffd", "b": "é"}


@pytest.mark.parametrize("content", [b"", b"[]", b"}{", b'{"a": "\\', b"\xff", b'{"a":' * 5000], ids=len)
def test_anything_else_is_an_api_error(content):
    with pytest.raises(ApiError, match="test: the answer is not"):
        decode(content, "test")
    assert gc.isenabled()
