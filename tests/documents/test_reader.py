"""What YAML and JSON mean, with kubectl as the oracle, and where each field is written."""

import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admission.documents.reader import read_documents
from admission.documents.tree import Unreadable
from admission.documents.writer import as_yaml
from loadtests.sandbox.binaries import control_plane_binaries

HEAD = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\n"
SCALARS = """y Y n N yes Yes yEs on Off OFF true tRUE ~ null Null nULL 2024-01-01 2024-01-01T10:00:00Z
1:30 = << 1e-7 +.nan inf +inf .iNf 500m 1Gi 1,000 0777 . + +.5 -.5e1 ._5 .5_0
010 0o10 0O10 08 09.5 0x1F 0X1f 0b11 -0b11 +5 -010 1_000 1__0 _1 1_ 0_8 1e3 1E3 1e+3 1.0 1. .5
1_0.5 0x 1e 1e400 1e21 -0 -0.0 0x_1 .1e400 +-1 0x1p2 1.2.3"""
KEYS = "1 1.5 true n 0x10 1e3 2024-01-01 .inf 1.23456789012 1e10 1.0e6 100000.0 0.00001 1234567.0 -2.50 1e60"
READABLE = {
    "scalars": "v:\n" + "".join(f"- {scalar}\n" for scalar in SCALARS.split()),
    "keys": "v:\n" + "".join(f"- {key}: 1\n" for key in KEYS.split()),
    "quoting": "v: ['1', \"on\", '']\nw: |\n  1\nx: >-\n  no\nz:\n",
    "tags": 'v: [!!str 1, !!int "3", !!float 1, !!bool "yes", !!null "", !!binary aGk=, !my 12, !!set {a}]',
    "duplicate keys": "v: {a: {p: 1}, a: {q: 2}}",
    "an anchor used twice": "a: &a 1\nb: &a 2\nv: *a",
    "merges": "a: &a {p: 1, q: 1}\nb: &b {p: 2, r: 2}\n"
    'v: [{p: 0, <<: *a}, {<<: *a, p: 0}, {<<: [*a, *b]}, {<<: *a, <<: *b}, {"<<": *a}]',
}
UNREADABLE = {
    "v: .inf": "put it in quotes",
    "v: [.nan]": "put it in quotes",
    "v: {~: a}": "a key can't be null",
    "v: {[a]: a}": "a key can't be a map or a list",
    "v: {<<: 3}": "merges a map",
    "v: &a [*a]": "contains itself",
    "v: *nothing": "has no anchor",
    "v: !!int x": "is not a !!int",
    "v: a\x7f": r"control character U\+007F",
}


def kubectl_reads(text):
    command = [control_plane_binaries() / "kubectl", "--kubeconfig=/dev/null", "label", "--local", "-f-"]
    done = subprocess.run([*command, "a=b", "-ojson"], input=text.encode(), capture_output=True, check=False)
    return None if done.returncode else json.loads(done.stdout) | {"metadata": {"name": "a"}}


def read(text):
    (document,) = read_documents(text.encode())
    return document


def spelled(value):
    """Tells 1 from 1.0 and from true, which == does not."""
    return json.dumps(value, sort_keys=True, indent=0)


@pytest.mark.api_server
@pytest.mark.parametrize("name", READABLE)
def test_yaml_means_what_it_means_to_kubectl(name):
    text = HEAD + READABLE[name]
    assert spelled(read(text).value) == spelled(kubectl_reads(text))


@pytest.mark.api_server
@pytest.mark.parametrize(("text", "cause"), UNREADABLE.items())
def test_what_kubectl_cannot_read_is_refused_at_its_line(text, cause):
    assert kubectl_reads(HEAD + text) is None
    with pytest.raises(Unreadable, match=cause) as raised:
        read(HEAD + text)
    assert raised.value.line == 4


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "directives",
    ["".join(f"%TAG !t{number}! a\n" for number in range(1000)), f"%TAG !t0! {'a' * 5000}\n"],
    ids=["many", "long"],
)
def test_tag_directives_are_bounded_since_their_cost_is_quadratic(directives, encoding):
    assert read("%TAG !t0! a\n--- !t0!b c").value == "c"
    with pytest.raises(Unreadable, match="%TAG directives"):
        read_documents(f"{directives}--- !t0!b c".encode(encoding))


def test_a_whole_document_can_be_a_number_that_json_cannot_hold():
    with pytest.raises(Unreadable, match="put it in quotes"):
        read(".inf")


@pytest.mark.api_server
def test_json_means_what_it_means_to_kubectl():
    head = '{"apiVersion":"example.com/v1","kind":"Sample","metadata":{"name":"a"},\n\t'
    text = head + r'"v":[1.0,1e3,-0.5,true,null,"y","\ud83d\ude00","\ud83d","a\/b","[:,",{},[]],"<<":{"a":1}}'
    assert spelled(read(text).value) == spelled(kubectl_reads(text))


@pytest.mark.api_server
def test_kubectl_reads_our_yaml_back_unchanged():
    obj = read(HEAD).value | {"v": [*SCALARS.split(), "", "Zoë", 1e21, 1e-7], "on": {"1": None}}
    assert spelled(kubectl_reads(as_yaml([obj]))) == spelled(obj)


LINES = """\
shared: &shared
  cpu: 1
spec:
  tasks:
    - name: a
    - name: b
      limits: *shared
      requests:
        <<: *shared
        a.b/"c": 2
"""


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("", 1),
        ("spec.tasks", 4),
        ("spec.tasks[1].name", 6),
        ("spec.tasks[1].minAvailable", 6),
        ("spec.tasks[7].name", 4),
        ("spec.tasks[1].limits", 7),
        ('spec.tasks[1].limits["cpu"]', 2),
        ('spec.tasks[1].requests["cpu"]', 2),
        (r'spec.tasks[1].requests["a.b/\"c\""]', 10),
        ("spec.tasks[1].requests[...]", 8),
    ],
)
def test_a_path_leads_to_its_line_or_its_nearest_parents(path, line):
    assert read(LINES).place.line_of(path) == line


def test_json_has_lines_too():
    assert read(json.dumps({"a": [1, {"b": 2}]}, indent=1)).place.line_of("a[1].b") == 5


@given(
    st.lists(
        st.sampled_from([*"{}[]:,-?\n\t \"'#|>%@", "a", "&a ", "*a", "<<: ", "!!binary ", "---", "1e999"])
    )
)
def test_any_text_is_read_or_refused_with_a_line(pieces):
    try:
        lines = [document.place.line for document in read_documents("".join(pieces).encode())]
    except Unreadable as error:
        lines = [error.line]
    assert all(1 <= line <= pieces.count("\n") + 2 for line in lines)
