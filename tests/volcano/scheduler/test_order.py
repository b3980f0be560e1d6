"""The order of a queue's waiting gangs."""

import pytest

from admission.cluster import SCHEDULER_CONFIGS
from admission.volcano.scheduler.order import Contender, in_order, unmodelled_plugin
from tests.builders import scheduler


def configured(*plugins):
    return SCHEDULER_CONFIGS.project(scheduler(*plugins))


def gang(name, created="1", priority=0, share=0, *, admitted=False, pods=False):
    return Contender(name, admitted, pods, priority, share, created, name)


GANGS = [gang("b"), gang("a"), gang("old", "0", share=0.5), gang("urgent", "2", 9, 0.1)]


@pytest.mark.parametrize(
    ("plugins", "order"),
    [
        (["gang"], "old a b urgent"),
        (["priority", "gang", "drf"], "urgent a b old"),
        (["drf", "priority"], "a b urgent old"),
        ([{"name": "priority", "enableJobOrder": False}, "binpack"], "old a b urgent"),
    ],
)
def test_the_plugins_decide_in_their_order_and_then_age_and_name(plugins, order):
    assert in_order(GANGS, configured(*plugins)) == order.split()


@pytest.mark.parametrize(("has_pods", "order"), [(False, "a urgent b"), (True, "urgent a b")])
def test_a_gang_that_has_yet_to_get_its_pods_comes_after_one_that_is_admitted(has_pods, order):
    gangs = [gang("a", admitted=True), gang("b", admitted=True), gang("urgent", priority=9, pods=has_pods)]
    assert in_order(gangs, configured("priority")) == order.split()


def test_a_plugin_that_we_do_not_know_may_order_them():
    assert [unmodelled_plugin(configured("gang", name)) for name in ("binpack", "sla", "ours")] == [
        "",
        "sla",
        "ours",
    ]
