import asyncio

from hypothesis import given
from hypothesis import strategies as st

from informers.events import line_batches


@given(st.lists(st.text("ab\n", max_size=6).map(str.encode)))
def test_lines_do_not_depend_on_how_the_stream_is_cut(chunks):
    async def stream():
        for chunk in chunks:
            yield chunk

    async def lines():
        return [line async for batch in line_batches(stream()) for line in batch]

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        assert runner.run(lines()) == b"".join(chunks).rpartition(b"\n")[0].split()
