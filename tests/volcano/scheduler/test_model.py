"""A short comparison of the model with Volcano's real scheduler. `make scenes` is the long one."""

import pytest

from admission.volcano.scheduler.model import Answer
from tests.volcano.scheduler.trial import STEPS, RealScheduler
from tests.with_volcano.running import CONFIGURATIONS


@pytest.mark.peers
@pytest.mark.parametrize("configuration", CONFIGURATIONS)
def test_the_model_agrees_with_the_scheduler_or_does_not_know(configuration):
    with RealScheduler(configuration) as real:
        assert list(real.disagreements(range(20))) == []
    assert all(real.answers[step, answer] for step in STEPS for answer in (Answer.YES, Answer.NO))
