"""The commands of docs/other-installs.md, there and back."""

import pytest

from loadtests.sandbox.processes import wait_for
from tests.docs.version import VERSION
from tests.manifests import checks
from tests.manifests.live import volcano
from tests.manifests.live.cluster import LiveCluster
from tests.manifests.live.manual import Reader, blocks
from tests.production import traffic
from tests.production.support import bundles

pytestmark = pytest.mark.api_server

PAGE = "other-installs.md"


def serving_images(cluster):
    return {pod.obj["spec"]["containers"][0]["image"] for pod in list(cluster.pods.values()) if pod.is_ready}


# Volcano's init Job is an ordinary object in 1.8 and a hook in 1.15, and only Helm 4 post-renders hooks.
@pytest.mark.parametrize(("major", "version"), [(3, "1.8.2"), (4, "1.15.1")])
def test_the_swap_and_the_way_back(volcano_data, major, version):
    with LiveCluster(has_volcano=False) as cluster:
        reader = Reader(cluster, major)
        volcano.install(reader, volcano_data, version)
        stock, certificate = serving_images(cluster), set(bundles(cluster, "volcano"))
        (kustomization,) = blocks(PAGE, "Set up", "yaml")
        (set_up,), (upgrade,) = blocks(PAGE, "Set up"), blocks(PAGE, "Swap")
        reader.run(set_up)

        def swap_in(component):
            edited = kustomization.replace("chart-swap/server", component).replace("=1.15", f"={version}")
            reader.write("swap/kustomization.yaml", edited)
            reader.run(set_up + upgrade if major == 3 else upgrade)
            volcano.await_webhook(cluster)

        swap_in("chart-swap/server")
        wait_for(
            lambda: serving_images(cluster) == {"YOUR_REPOSITORY/vc-admission:" + VERSION}, "our pods alone"
        )
        with traffic.jobs(cluster):
            swap_in("chart-swap")
            checks.a_second_apply_keeps_the_defaults(cluster)
            swap_in("chart-swap/server")

        reader.follow(PAGE, "Go back")
        wait_for(lambda: serving_images(cluster) == stock, "Volcano's pod alone")
        volcano.await_webhook(cluster)
        assert set(bundles(cluster, "volcano")) == certificate
        assert traffic.was_denied(cluster.api.create(traffic.invalid_job()))
