import logging
import os

from admission.process import logs


def test_lines_that_a_blocked_file_can_t_take_are_dropped_and_counted_and_the_rest_keep_their_order(
    monkeypatch,
):
    monkeypatch.setattr(logs, "MAX_QUEUED_BYTES", 100_000)
    reading, writing = os.pipe()
    handler = logs.QueuedLines(writing)
    for number in range(1000):
        handler.handle(logging.makeLogRecord({"msg": f"{number:999}"}))
    assert 0 < handler.dropped < 1000
    with open(reading) as pipe:
        numbers = [int(pipe.readline()) for _ in range(1000 - handler.dropped)]
        assert numbers == sorted(set(numbers))
        handler.flush()
        handler.handle(logging.makeLogRecord({"msg": "again"}))
        assert pipe.readline() == "again\n"
    os.close(writing)
    handler.close()
