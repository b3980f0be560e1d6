"""The README's steps, from an install beside Volcano to a limit for each user.

What needs a container engine or the internet is left out: the image, and fetching Volcano's chart.
"""

import pytest

from loadtests import objects
from loadtests.sandbox.cluster import NAME
from loadtests.sandbox.processes import wait_for
from tests.dispatch.tenants import as_user, is_marked, let_tenants_in
from tests.manifests.live import volcano
from tests.manifests.live.cluster import LiveCluster
from tests.manifests.live.manual import Reader, blocks

pytestmark = pytest.mark.api_server

PAGE = "../README.md"


def test_install_beside_volcano_find_why_a_job_waits_and_limit_each_user(volcano_data):
    with LiveCluster(has_volcano=False) as cluster:
        reader = Reader(cluster, major=4)
        volcano.install(reader, volcano_data)
        reader.follow(PAGE, "Install it beside Volcano", only=1)
        stuck = objects.job("stuck", volumes=[{"mountPath": "/data", "volumeClaimName": "absent"}])
        wait_for(lambda: cluster.api.create(stuck, dry_run=True).warnings, "our warning")
        cluster.api.create(stuck).checked()

        # This environment has the commands already.
        (asking,) = blocks(PAGE, "Find out why a Job waits")
        asking = asking.partition("\n")[2].replace("YOUR_JOB", "stuck").replace("YOUR_NAMESPACE", "default")
        assert 'is stuck: the claim "absent" does not exist' in reader.attempt(asking).stdout
        cluster.api.delete(stuck).checked()

        reader.follow(PAGE, "Limit each user", only=1)
        let_tenants_in(cluster)
        wait_for(lambda: len(cluster.servers(NAME)) == 2, "the old replicas to go")
        jobs = {}
        for user, name in (("ann", "a-1"), ("ann", "a-2"), ("ann", "a-3"), ("bob", "b-1")):
            jobs[name] = as_user(cluster, user).create(objects.job(name)).checked()

        def held():
            return [name for name, job in jobs.items() if is_marked(cluster.api.get(job).body)]

        wait_for(lambda: held() == ["a-3"], "all but ann's third Job to be released")
        cluster.api.delete(jobs.pop("a-1")).checked()
        wait_for(lambda: not held(), "her third to be released")
