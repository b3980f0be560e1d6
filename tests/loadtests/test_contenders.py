"""That the burst and the end-to-end run compare what their rows say. No figure of speed is asserted."""

import sys
from xml.etree import ElementTree

import pytest

from loadtests.bench import bursts, end_to_end, plot
from loadtests.bench.contenders import AS_INSTALLED, EVERY_POD, volcano_as_installed
from loadtests.bench.end_to_end import BOUND, SECONDS, Load
from loadtests.bench.results import Table
from loadtests.sandbox import peers
from loadtests.sandbox.cluster import Sandbox
from loadtests.sandbox.crds import read_manifests

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc")


@pytest.mark.api_server
@pytest.mark.parametrize(
    ("contender", "reviewed"), [(AS_INSTALLED, 0), (EVERY_POD, 20)], ids=["narrow", "all"]
)
def test_a_burst_is_reviewed_as_its_row_says(contender, reviewed):
    table = Table("", "")
    bursts.add_run(table, contender, pods=20)
    expected = {
        "failures": [0],
        "API reads": [0],
        "pods reviewed": [reviewed],
    }
    assert {column: table.rows[contender.name][column] for column in expected} == expected


@pytest.mark.peers
def test_an_end_to_end_run_binds_every_pod():
    if peers.crds("1.15.1") is None:
        pytest.skip(f"set {peers.VARIABLES['1.15.1']} to a folder with Volcano's programs and crds/")
    table = Table("", "")
    end_to_end.add_run(table, AS_INSTALLED, "1.15.1", Load(2, 3, cut_off=120))
    assert table.rows[AS_INSTALLED.name][BOUND] == [6]


@pytest.mark.api_server
def test_volcanos_webhook_is_hooked_as_its_chart_hooks_it(volcano_data):
    def triggers(manifests):
        hooks = (hook for obj in manifests for hook in obj.get("webhooks", ()))
        return sorted(
            (
                hook["clientConfig"]["service"]["path"],
                hook["rules"][0]["operations"],
                "matchConditions" in hook,
            )
            for hook in hooks
        )

    with Sandbox() as sandbox:
        for version in peers.VARIABLES:
            ours = peers.chart_hooks(sandbox, volcano_as_installed(version).volcano_paths)
            assert triggers(ours) == triggers(
                read_manifests(volcano_data / "chart" / f"{version}-default.yaml")
            )


def test_the_plot_gives_medians_and_marks_a_run_that_was_cut_off():
    table = Table("Jobs", "webhook")
    table.rows["finishes"].update({SECONDS: [30, 10, 20], BOUND: [2000] * 3})
    table.rows["stalls"].update({SECONDS: [60], BOUND: [100]})
    texts = {element.text for element in ElementTree.fromstring(plot.end_to_end_svg(table, 2000))}
    assert {"20.0 s", "stopped after 60 s, with 100 of 2,000 pods bound"} <= texts
