"""Devices that pods ask for through resource claims (dynamic resource allocation)."""

import re
from dataclasses import replace

from admission.explain.result import Cause, WayOut
from admission.explain.ways_out import creating_claim, operator, resubmitting, waiting
from admission.explain.work import ExaminedWork
from admission.findings import listed, quoted
from admission.judge.reader import Absent
from admission.kinds import ApiKind
from admission.kube.decoding import Json
from admission.kube.objects import name_of, section
from admission.rules.workloads.model import Field

_ABOUT_CLAIMS = re.compile(r"allocate all claims|resource ?claim|device ?class", re.IGNORECASE)
_MAX_PODS_INSPECTED = 10


async def _kind(work: ExaminedWork, plural: str) -> ApiKind | None:
    """One of the group's kinds, in whichever version the cluster serves."""
    return next(iter(await work.inquiry.discovery.spelled(f"{plural}.resource.k8s.io")), None)


async def _get(work: ExaminedWork, plural: str, name: str) -> Json | Absent:
    kind = await _kind(work, plural)
    return Absent.FORBIDDEN if kind is None else await work.inquiry.get(kind, name)


def _claim_names(pod: Json) -> list[str]:
    """The claims that the pod names, and those that have been made for it from templates."""
    entries = (
        *pod["spec"].get("resourceClaims", ()),
        *section(pod, "status").get("resourceClaimStatuses", ()),
    )
    return [entry["resourceClaimName"] for entry in entries if entry.get("resourceClaimName")]


def _classes(claim: Json) -> list[str]:
    requests = Field(claim)["spec.devices.requests"].items
    return list(
        dict.fromkeys(
            filter(None, (r["exactly.deviceClassName"].text or r["deviceClassName"].text for r in requests))
        )
    )


async def missing_device_claims(work: ExaminedWork) -> list[Cause]:
    """A ResourceClaim, a template for one, or a DeviceClass that the pods need and that doesn't exist."""
    for pod in [pod for pod in work.unplaced if pod["spec"].get("resourceClaims")][:_MAX_PODS_INSPECTED]:
        made = {entry["name"] for entry in section(pod, "status").get("resourceClaimStatuses", ())}
        for entry in pod["spec"]["resourceClaims"]:
            name = entry.get("resourceClaimTemplateName")
            if (
                name
                and entry["name"] not in made
                and await _get(work, "resourceclaimtemplates", name) is Absent.MISSING
            ):
                return [_missing(work, pod, "ResourceClaimTemplate", name)]
        for name in _claim_names(pod):
            if (claim := await _get(work, "resourceclaims", name)) is Absent.MISSING:
                return [_missing(work, pod, "ResourceClaim", name)]
            for wanted in _classes(claim) if isinstance(claim, dict) and not _is_allocated(claim) else ():
                if await _get(work, "deviceclasses", wanted) is Absent.MISSING:
                    summary = (
                        f"the DeviceClass {quoted(wanted)}, which ResourceClaim {quoted(name)} asks for, does"
                        " not exist"
                    )
                    ways = [
                        operator("create the DeviceClass, or install the driver that brings it"),
                        _with_other_claims(work),
                    ]
                    return [Cause("device-class-missing", summary, ways)]
    return []


def _with_other_claims(work: ExaminedWork) -> WayOut:
    return resubmitting(work, "without `resourceClaims`, or with ones that can be met")


def _is_allocated(claim: Json) -> bool:
    return "allocation" in section(claim, "status")


def _missing(work: ExaminedWork, pod: Json, kind: str, name: str) -> Cause:
    summary = f"the {kind} {quoted(name)} does not exist in namespace {work.inquiry.namespace}"
    ways = [creating_claim(work, kind), _with_other_claims(work)]
    return Cause("resource-claim-missing", summary, ways, [f"Pod {name_of(pod)} needs it"])


async def unallocated(work: ExaminedWork, pod: Json, reasons: str) -> list[Cause]:
    """The cause if the scheduler says that it finds no devices for the pod's claims."""
    if not (names := _claim_names(pod)) or not _ABOUT_CLAIMS.search(reasons):
        return []
    shared = set(names).intersection(*map(_claim_names, work.unplaced)) if len(work.unplaced) > 1 else ()
    if shared and "in the process of being allocated" in reasons:
        summary = (
            f"its pods share the ResourceClaim {listed(sorted(shared))}, which the scheduler can't allocate"
            " for"
            f" several pods of a gang at once: {reasons}"
        )
        return [
            Cause(
                "no-device", summary, [resubmitting(work, "with a `resourceClaimTemplateName` in its place")]
            )
        ]
    claims = [claim for name in names if isinstance(claim := await _get(work, "resourceclaims", name), dict)]
    open_claims = [claim for claim in claims if not _is_allocated(claim)]
    wanted = {name for claim in open_claims for name in _classes(claim)}

    def holder(claim: Json) -> str | None:
        holds = _is_allocated(claim) and not wanted.isdisjoint(_classes(claim))
        return f"{claim['metadata']['namespace']}/{name_of(claim)}" if holds else None

    kind = await _kind(work, "resourceclaims")
    held = (
        list(filter(None, map(holder, await replace(work.inquiry, namespace="").objects(kind) or ())))
        if kind and wanted
        else []
    )
    evidence = [f"It asks for devices of the class {listed(sorted(wanted))}"] if wanted else []
    evidence += [f"Such devices are held by the ResourceClaims {listed(held)}"] if held else []
    ways = [waiting("for the work that holds the devices to end")] if held else []
    ways += [operator("add such devices, or see that their driver publishes them"), _with_other_claims(work)]
    summary = (
        f"no node has the devices for the ResourceClaim {listed(map(name_of, open_claims)) or listed(names)}"
        f" of pod {name_of(pod)}: {reasons}"
    )
    return [Cause("no-device", summary, ways, evidence, passes=bool(held))]
