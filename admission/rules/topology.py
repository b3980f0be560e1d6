"""The `networkTopology` field of Jobs, their partitions, PodGroups and their sub-groups, and its check."""

from __future__ import annotations

from collections.abc import Iterator

from admission.findings import Finding
from admission.kube.model import Int64, Model


class NetworkTopology(Model):
    mode: str = ""
    highest_tier_allowed: Int64 | None = None
    highest_tier_name: str = ""


def tier_findings(topology: NetworkTopology | None, path: str) -> Iterator[Finding]:
    if topology is not None and topology.highest_tier_allowed is not None and topology.highest_tier_name:
        yield Finding(f"{path}.networkTopology", "sets both highestTierAllowed and highestTierName; keep one")
