"""The check of a `networkTopology`, which Jobs, their partitions, PodGroups and their sub-groups have."""

from admission.findings import Finding, Findings
from admission.volcano.job import NetworkTopology


def tier_findings(topology: NetworkTopology | None, path: str) -> Findings:
    if topology is not None and topology.highest_tier_allowed is not None and topology.highest_tier_name:
        yield Finding(
            f"{path}.networkTopology", "sets both highestTierAllowed and highestTierName", "keep one"
        )
