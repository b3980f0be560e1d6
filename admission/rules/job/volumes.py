"""The volumes that a Job mounts into all of its pods."""

from admission.cluster import Cluster
from admission.engine import ENFORCE, Request, rule
from admission.findings import Finding, Findings, quoted
from admission.kube import names
from admission.kube.decoding import Json
from admission.volcano.job import Job


@rule("job-volumes", ENFORCE, added=False)
def volumes(request: Request[Job], cluster: Cluster) -> Findings:
    """A volume without one claim and a mount path of its own.

    The controller mounts each of `spec.volumes` into every pod. Give each a `mountPath`, and either
    `volumeClaim` for a new claim or `volumeClaimName` for an existing one.
    """
    first_use: dict[str, int] = {}
    for index, volume in enumerate(request.obj.spec.volumes):
        path, claim_name = f"spec.volumes[{index}]", volume.volume_claim_name
        if not volume.mount_path:
            yield Finding(f"{path}.mountPath", "is missing", "say where to mount the volume")
        elif (first := first_use.setdefault(volume.mount_path, index)) != index:
            problem = f"{quoted(volume.mount_path)} is also the path of spec.volumes[{first}]"
            yield Finding(f"{path}.mountPath", problem, "change one", fault=f"repeats {volume.mount_path}")
        if bool(claim_name) == (volume.volume_claim is not None):
            yield Finding(
                path, "needs exactly one of volumeClaim (a new claim) and volumeClaimName (an old one)"
            )
        elif claim_name and not names.is_dns_subdomain(claim_name):
            yield Finding(f"{path}.volumeClaimName", f"{quoted(claim_name)} must be {names.DNS_SUBDOMAIN}")


def strip_generated_names(job: Json) -> None:
    """Remove from a stored Job the names that the controller wrote beside its claims' specs."""
    spec = job.get("spec")
    written = spec.get("volumes") if isinstance(spec, dict) else None
    for volume in written if isinstance(written, list) else ():
        if isinstance(volume, dict) and volume.get("volumeClaim") is not None:
            volume.pop("volumeClaimName", None)
