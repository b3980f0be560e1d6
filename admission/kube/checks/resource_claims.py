"""Checks of resource claims (dynamic resource allocation). Older Kubernetes drops these fields."""

from collections.abc import Collection, Sequence

from admission.findings import Finding, Findings, quoted
from admission.kube import names
from admission.kube.checks.messages import bad_name, not_one, repeated
from admission.kube.model.containers import ResourceClaim
from admission.kube.model.pod import PodResourceClaim


def pod_claim_findings(claims: Sequence[PodResourceClaim]) -> Findings:
    taken = set()
    for i, claim in enumerate(claims):
        if not names.is_dns_label(claim.name):
            yield bad_name(f"spec.resourceClaims[{i}].name", claim.name, names.DNS_LABEL)
        elif claim.name in taken:
            yield repeated(f"spec.resourceClaims[{i}].name", claim.name, "claim")
        taken.add(claim.name)
        sources = {
            "resourceClaimName": claim.resource_claim_name,
            "resourceClaimTemplateName": claim.resource_claim_template_name,
        }
        if (claim.resource_claim_name is None) == (claim.resource_claim_template_name is None):
            yield not_one(
                f"spec.resourceClaims[{i}]", {field: name is not None for field, name in sources.items()}
            )
        for field, name in sources.items():
            if name is not None and not names.is_dns_subdomain(name):
                yield bad_name(f"spec.resourceClaims[{i}].{field}", name, names.DNS_SUBDOMAIN)


def container_claim_findings(claims: Sequence[ResourceClaim], declared: Collection[str]) -> Findings:
    """The problems of a container's `resources.claims`. `declared` has the names in `spec.resourceClaims`."""
    taken = set()
    for i, claim in enumerate(claims):
        if claim.name not in declared:
            yield Finding(
                f"resources.claims[{i}].name", f"spec.resourceClaims has no {quoted(claim.name)}", "add it"
            )
        elif (claim.name, claim.request) in taken or (claim.name, "") in taken:
            yield repeated(f"resources.claims[{i}].name", claim.name, "entry")
        taken.add((claim.name, claim.request))
        if claim.request and not names.is_dns_label(claim.request):
            yield bad_name(f"resources.claims[{i}].request", claim.request, names.DNS_LABEL)
