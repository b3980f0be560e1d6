"""Rules for a PodGroup's own fields."""

from admission.cluster import Cluster
from admission.engine import ENFORCE, Request, rule
from admission.findings import Findings
from admission.rules.accounts import is_controller
from admission.rules.topology import tier_findings
from admission.volcano.podgroup import PodGroup


@rule("podgroup-topology", ENFORCE, added=False)
def network_topology(request: Request[PodGroup], cluster: Cluster) -> Findings:
    """A networkTopology with both tier fields.

    The scheduler takes a tier by its number or by its name. Keep one of `highestTierAllowed` and
    `highestTierName`.
    """
    spec = request.obj.spec
    # A Job's topology was judged on the Job.
    if is_controller(request.user, cluster):
        return
    if spec.network_topology is not None:
        yield from tier_findings(spec.network_topology, "spec")
    for index, sub_group in enumerate(spec.sub_group_policy):
        yield from tier_findings(sub_group.network_topology, f"spec.subGroupPolicy[{index}]")
