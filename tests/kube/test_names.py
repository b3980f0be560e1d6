import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from admission.kube import names
from loadtests.objects import container, template
from tests.kube.oracle import dry_run


def _with_key(key):
    source = {"secretKeyRef": {"name": "a", "key": key}}
    return template(containers=[container(env=[{"name": "A", "valueFrom": source}])])


# A place in a template where the API server wants each kind of name.
PLACES = {
    "is_dns_label": lambda text: template(containers=[container(text)]),
    "is_dns_subdomain": lambda text: template(runtimeClassName=text),
    "is_label_value": lambda text: template(nodeSelector={"a": text}),
    "is_qualified_name": lambda text: template(nodeSelector={text: "a"}),
    "is_annotation_key": lambda text: {"metadata": {"annotations": {text: ""}}, **template()},
    "is_port_name": lambda text: template(containers=[container(startupProbe={"tcpSocket": {"port": text}})]),
    "is_config_key": _with_key,
}
PIECES = [*"aaaz09AZ--..__/ \né٣", "a" * 14, "a" * 62, "a" * 252]


@pytest.mark.parametrize("check", PLACES)
@given(text=st.lists(st.sampled_from(PIECES), max_size=5).map("".join))
@example(text="a\n")
@example(text="a" * 15)
@example(text="a" * 16)
@example(text="a" * 63)
@example(text="a" * 64)
@example(text="a" * 253)
@example(text="a" * 254)
@example(text="a" * 253 + "/" + "a" * 63)
@example(text="\u0130")
@example(text="..a")
@example(text="a--b")
def test_names_are_judged_as_the_api_server_does(control_plane, check, text):
    assert getattr(names, check)(text) == dry_run(control_plane, PLACES[check](text)).ok
