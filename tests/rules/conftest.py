import logging

import pytest


class _Fail(logging.Handler):
    def emit(self, record):
        raise AssertionError(record.getMessage())


@pytest.fixture(autouse=True, scope="module")
def no_rule_fails_quietly():
    """The evaluator only logs a bug in a rule that warns. Here it must fail the test."""
    logger, handler = logging.getLogger("admission.evaluator"), _Fail()
    logger.addHandler(handler)
    yield
    logger.removeHandler(handler)
