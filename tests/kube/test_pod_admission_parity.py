"""Our Pod Security and LimitRange verdicts on generated pods against a real API server's dry runs."""

import os
import random
from collections import Counter

import pytest

from admission.settings import Mode
from loadtests import objects
from loadtests.sandbox.processes import wait_for
from tests.builders import BUILT_IN, GPU, job_of, limit_range, namespace
from tests.reviewing import Judge
from tests.rules.job_pod_examples import enforcing

COUNT = int(os.environ.get("POD_COUNT", "200"))
SEED = int(os.environ.get("POD_SEED", "1"))
VERSIONS = (
    None,
    "latest",
    *(f"v1.{n}" for n in (0, 7, 8, 18, 19, 21, 22, 23, 24, 25, 26, 27, 29, 31, 32, 34, 99)),
)

PROFILES = [
    {"type": "RuntimeDefault"},
    {"type": "Unconfined"},
    {"type": "Localhost", "localhostProfile": "p"},
]
SELINUX_TYPES = ("container_t", "container_init_t", "container_kvm_t", "container_engine_t", "spc_t")
SYSCTLS = (
    *("kernel.shm_rmid_forced", "kernel.msgmax", "net.core.somaxconn"),
    *(
        f"net.ipv4.{name}"
        for name in ("ip_local_port_range", "ip_unprivileged_port_start", "ping_group_range")
    ),
    *(f"net.ipv4.{name}" for name in ("ip_local_reserved_ports", "tcp_syncookies", "tcp_fin_timeout")),
    *(f"net.ipv4.tcp_{name}" for name in ("keepalive_intvl", "keepalive_probes", "keepalive_time")),
    *(f"net.ipv4.tcp_{name}" for name in ("rmem", "wmem", "tw_reuse")),
)
CAPABILITIES = (
    *(
        "NET_BIND_SERVICE",
        "AUDIT_WRITE",
        "CHOWN",
        "DAC_OVERRIDE",
        "FOWNER",
        "FSETID",
        "KILL",
        "MKNOD",
        "SETFCAP",
    ),
    *("SETGID", "SETPCAP", "SETUID", "SYS_CHROOT", "IPC_LOCK", "NET_RAW", "SYS_ADMIN", "CAP_CHOWN", "chown"),
)
VOLUMES = (
    {},
    {"emptyDir": {}},
    {"hostPath": {"path": "/mnt"}},
    {"nfs": {"server": "files", "path": "/"}},
    {"gitRepo": {"repository": "repo"}},
    {"csi": {"driver": "d"}},
    {"secret": {"secretName": "s"}},
    {"configMap": {"name": "c"}},
    {"downwardAPI": {}},
    {"projected": {}},
    {"image": {"reference": "data:1"}},
    {"persistentVolumeClaim": {"claimName": "c"}},
)
CALLS = [{kind: {"port": 80, "host": host}} for kind in ("httpGet", "tcpSocket") for host in ("", "db")]
# The fields that a pod's and a container's security context share -> their values. None removes a field.
CONTEXT = {
    "runAsNonRoot": (True, False, None),
    "runAsUser": (0, 1000),
    "seccompProfile": (*PROFILES, None),
    "appArmorProfile": PROFILES,
    "seLinuxOptions": ({"user": "u"}, {"role": "r"}, {"level": "s0"}, *({"type": t} for t in SELINUX_TYPES)),
    "windowsOptions": ({"hostProcess": False}, {"hostProcess": True}),
}
CONTAINER_CONTEXT = CONTEXT | {
    "privileged": (True, False),
    "allowPrivilegeEscalation": (True, None),
    "procMount": ("Default", "Unmasked"),
    "capabilities": (None, {"drop": ["all"]}, *({"drop": ["ALL"], "add": [name]} for name in CAPABILITIES)),
}
CONTAINER = {
    "ports": ([{"containerPort": 80}], [{"containerPort": 80, "hostPort": 80}]),
    "lifecycle": [{hook: call} for hook in ("postStart", "preStop") for call in CALLS],
    **dict.fromkeys(("livenessProbe", "readinessProbe", "startupProbe"), CALLS),
}
POD = {
    **dict.fromkeys(("hostNetwork", "hostPID", "hostIPC", "hostUsers"), (True, False)),
    "volumes": [[{"name": "v", **source}] for source in VOLUMES],
}
ANNOTATIONS = dict.fromkeys(
    (
        "seccomp.security.alpha.kubernetes.io/pod",
        "container.seccomp.security.alpha.kubernetes.io/c0",
        "container.seccomp.security.alpha.kubernetes.io/other",
        "container.apparmor.security.beta.kubernetes.io/c0",
    ),
    ("runtime/default", "docker/default", "localhost/p", "unconfined", ""),
)
AMOUNTS = {
    "cpu": ("0", "100m", "0.0995", "110m", "250m", "500m", "1", "1100m", "2", "4"),
    "memory": ("0", "64Mi", "100M", "256Mi", "1Gi", "2Gi", "8Gi"),
    "ephemeral-storage": ("1Gi", "2Gi", "10Gi"),
    GPU: ("1", "2", "4"),
}


def with_containers(dice, make):
    pod = {"restartPolicy": "Never", "containers": [make(f"c{n}") for n in range(dice.choice((1, 1, 2)))]}
    pod["initContainers"] = [
        make(f"i{n}") | dice.choice(({}, {"restartPolicy": "Always"}))
        for n in range(dice.choice((0, 0, 1, 2)))
    ]
    return pod


def secured(dice):
    """A template that meets `restricted`, with up to three changes."""
    windows, inherited = dice.random() < 0.1, {"runAsNonRoot": True}
    own = {} if windows else {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    inherited |= {} if windows else {"seccompProfile": PROFILES[0]}
    if dice.random() < 0.3:
        own, inherited = own | inherited, {}
    pod = with_containers(dice, lambda name: objects.container(name, securityContext=dict(own)))
    pod |= {"securityContext": inherited} | ({"os": {"name": "windows"}} if windows else {})
    annotations = {}
    for _ in range(dice.choice((0, 1, 1, 1, 2, 3))):
        container = dice.choice(pod["containers"] + pod["initContainers"])
        target, options = dice.choice(
            [
                *[(container["securityContext"], CONTAINER_CONTEXT)] * 3,
                (container, CONTAINER),
                (pod, POD),
                (pod, {"volumes": POD["volumes"]}),
                (inherited, CONTEXT),
                (inherited, {"sysctls": [[{"name": name, "value": "1"}] for name in SYSCTLS]}),
                (annotations, ANNOTATIONS),
            ]
        )
        field = dice.choice(list(options))
        target[field] = dice.choice(options[field])
        if target[field] == "Unmasked":
            pod["hostUsers"] = False
        elif target[field] is True and field == "privileged":
            target["allowPrivilegeEscalation"] = None
    return {"metadata": {"annotations": annotations}, "spec": pod}


def ascending(dice, resource, fields, chance):
    """Some of the fields, each with an amount of the resource that is no lower than the one before."""
    values = sorted(dice.choices(range(len(AMOUNTS[resource])), k=len(fields)))
    return {f: AMOUNTS[resource][n] for f, n in zip(fields, values, strict=True) if dice.random() < chance}


def requirements(dice, resources):
    written = {"requests": {}, "limits": {}}
    for resource in resources:
        for field, amount in ascending(
            dice, resource, list(written), 0.2 if resource == GPU else 0.6
        ).items():
            written[field][resource] = amount
    return written


def resourced(dice, pod_level):
    pod = with_containers(dice, lambda name: objects.container(name, resources=requirements(dice, AMOUNTS)))
    if pod_level and dice.random() < 0.4:
        pod["resources"] = requirements(dice, ("cpu", "memory"))
    return {"spec": pod}


def limits(dice, kind):
    """One item of a LimitRange."""
    item = {"type": kind}
    fields = ("min", "defaultRequest", "default", "max") if kind == "Container" else ("min", "max")
    for resource in dice.sample(list(AMOUNTS), dice.choice((1, 1, 2))):
        for field, amount in ascending(dice, resource, fields, 0.5).items():
            item.setdefault(field, {})[resource] = amount
        if dice.random() < 0.3:
            item.setdefault("maxLimitRequestRatio", {})[resource] = dice.choice(("1", "1.1", "2", "4", "10"))
    return item


def compare(plane, cluster, rule, cases):
    """Tally (refused, warned) over the first COUNT templates that are valid where nothing is enforced."""
    minor = int(plane.api.request("GET", "/version").checked()["minor"])
    judge = Judge((*BUILT_IN, *cluster), kubernetes_version=(1, minor), rule_overrides={rule: Mode.WARN})
    tally, differing = Counter(), []
    for name, template in cases:

        def dry_run(where, template=template):
            metadata = {"name": "probe", "namespace": where, **template.get("metadata", {})}
            pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}
            return plane.api.create(pod, dry_run=True)

        if not dry_run("kube-public").ok:
            continue
        answer = dry_run(name)
        assert answer.status in (201, 403, 422), answer.message
        job = job_of(objects.task(template=template), namespace=name)
        ours = [str(p) for p in judge("/jobs/validate", job).verdict.warnings if p.rule == rule]
        tally[not answer.ok, bool(ours)] += 1
        if answer.ok == bool(ours):
            differing.append((name, answer.message, ours, template))
        if tally.total() == COUNT:
            print(f"{rule} on 1.{minor}, (refused, warned): {dict(tally)}")
            return tally, differing
    raise AssertionError("too few valid pods")


def test_pod_security(control_plane):
    dice, cluster = random.Random(SEED), []
    for level in ("baseline", "restricted"):
        for version in VERSIONS:
            name = f"{level}-{version}".lower().replace(".", "-")
            cluster.append(control_plane.api.create(enforcing(level, version, name)).checked())
    cases = ((dice.choice(cluster)["metadata"]["name"], secured(dice)) for _ in range(10 * COUNT))
    tally, differing = compare(control_plane, cluster, "pod-security", cases)
    assert not differing, differing[0]
    assert COUNT / 6 < tally[True, True] < COUNT * 5 / 6


def await_limit_ranges(plane, name):
    """The API server learns of LimitRanges in order, so it knows them all once it knows a later one."""
    plane.api.create(namespace(name)).checked()
    probe = objects.pod(metadata={"namespace": name})
    # This leaves it remembering that the namespace has none, so only its watch can tell it otherwise.
    plane.api.create(probe, dry_run=True).checked()
    plane.api.create(limit_range(namespace=name, maxLimitRequestRatio={"cpu": 1})).checked()
    wait_for(lambda: not plane.api.create(probe, dry_run=True).ok, "the LimitRanges to take effect")


@pytest.mark.parametrize("ranges", [1, 2])
def test_limit_ranges(control_plane, ranges):
    dice, api, cluster, places = random.Random(SEED), control_plane.api, [], []
    for number in range(COUNT // 10):
        name = f"limited-{ranges}-{number}"
        api.create(namespace(name)).checked()
        kinds = dice.choice((["Container"], ["Container"], ["Pod"], ["Container", "Pod"]))
        made = 0
        while made < ranges:
            written = limit_range(f"r{made}", name) | {"spec": {"limits": [limits(dice, k) for k in kinds]}}
            if (answer := api.create(written)).ok:
                # A LimitRange in a file lacks the defaults of a stored one, and has to be read alike.
                cluster.append(dice.choice((written, answer.body)))
                made += 1
        places.append((name, kinds == ["Pod"]))
    await_limit_ranges(control_plane, f"limited-{ranges}")
    cases = ((name, resourced(dice, pod_level)) for name, pod_level in dice.choices(places, k=20 * COUNT))
    tally, differing = compare(control_plane, cluster, "limit-range", cases)
    assert COUNT / 6 < tally[True, True] < COUNT * 9 / 10
    if ranges == 1:
        assert not differing, differing[0]
    else:
        # Where two disagree on a default, either may be applied, and we say nothing.
        assert not tally[False, True], differing
        assert tally[True, False] < COUNT / 10
