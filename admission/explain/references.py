"""The claims, Secrets and ConfigMaps that a pod can't start without."""

from collections.abc import Iterable, Iterator
from functools import partial

from admission.explain.messages import plain
from admission.explain.result import Cause
from admission.explain.verdicts import about
from admission.explain.ways_out import creating_claim, operator, resubmitting, submitter
from admission.explain.work import ExaminedWork
from admission.findings import quoted
from admission.judge.reader import Absent
from admission.kinds import CLAIM, CONFIG_MAP, SECRET, ApiKind
from admission.kube.decoding import Json
from admission.kube.objects import name_of, phase_of

# A field that refers to an object -> that object's kind.
_REFERENCES = {
    "secret": SECRET,
    "secretRef": SECRET,
    "secretKeyRef": SECRET,
    "configMap": CONFIG_MAP,
    "configMapRef": CONFIG_MAP,
    "configMapKeyRef": CONFIG_MAP,
}
# Every pod mounts this, and Kubernetes puts it into each namespace a moment after that is created.
_CLUSTER_CA = (CONFIG_MAP, "kube-root-ca.crt")


def claims_of(pod: Json) -> list[str]:
    volumes = pod["spec"].get("volumes", ())
    return [v["persistentVolumeClaim"]["claimName"] for v in volumes if "persistentVolumeClaim" in v]


async def missing_claims(work: ExaminedWork, names: Iterable[str]) -> list[Cause]:
    inquiry, causes = work.inquiry, []
    for name in dict.fromkeys(names):
        if await inquiry.get(CLAIM, name) is Absent.MISSING:
            same = about(work.findings, CLAIM, name)
            summary = f"the claim {quoted(name)} does not exist in namespace {inquiry.namespace}"
            ways = [
                creating_claim(work, CLAIM.kind),
                resubmitting(work, "with a claim that exists"),
            ]
            causes.append(Cause("claim-missing", summary, ways, findings=same))
    return causes


async def unbound_claims(work: ExaminedWork, names: Iterable[str]) -> list[Cause]:
    inquiry, causes = work.inquiry, []
    for name in names:
        claim = await inquiry.get(CLAIM, name)
        if isinstance(claim, Absent) or phase_of(claim) == "Bound":
            continue
        latest = [f"Its latest Event: {plain(e.message)}" for e in (await inquiry.events(claim) or ())[:1]]
        ways = [
            operator("create a volume that matches the claim, or see that its class's provisioner runs"),
            resubmitting(work, "with a claim that has a volume"),
        ]
        causes.append(Cause("claim-unbound", f"the claim {quoted(name)} has no volume", ways, latest))
    return causes


async def missing_configuration(work: ExaminedWork, pods: Iterable[Json]) -> list[Cause]:
    """The Secrets and ConfigMaps that these pods require, and that don't exist."""
    inquiry, causes = work.inquiry, []
    users: dict[tuple[ApiKind, str], str] = {}
    for pod in pods:
        for kind, name, where in _required(pod["spec"]):
            if (kind, name) != _CLUSTER_CA:
                users.setdefault((kind, name), f"Pod {name_of(pod)} needs it for {where}")
    for (kind, name), use in users.items():
        read = partial(inquiry.reader.is_missing, kind, inquiry.namespace, name)
        if await inquiry.once((kind, inquiry.namespace, name), read):
            summary = f"the {kind.kind} {quoted(name)} does not exist in namespace {inquiry.namespace}"
            way_out = submitter(f"create the {kind.kind}; the kubelet tries again")
            causes.append(Cause(f"{kind.kind.lower()}-missing", summary, [way_out], [use]))
    return causes


def _required(spec: Json) -> Iterator[tuple[ApiKind, str, str]]:
    """The kind, the name and the use of each reference that is not optional."""
    containers = [*spec.get("initContainers", ()), *spec["containers"]]
    # A kubelet sets up only the volumes that some container mounts.
    mounted = {mount["name"] for container in containers for mount in container.get("volumeMounts", ())}
    places = [
        (source, f"the volume {quoted(volume['name'])}")
        for volume in spec.get("volumes", ())
        if volume["name"] in mounted
        for source in (volume, *(volume.get("projected", {}).get("sources") or ()))
    ]
    for container in containers:
        sources = [*container.get("envFrom", ()), *(v.get("valueFrom", {}) for v in container.get("env", ()))]
        places += [
            (source, f"the environment of container {quoted(container['name'])}") for source in sources
        ]
    for source, where in places:
        for field, kind in _REFERENCES.items():
            if (reference := source.get(field)) and not reference.get("optional"):
                yield kind, reference.get("secretName") or reference.get("name", ""), where
