"""The advice on a task's pod template."""

from admission.settings import OFF
from loadtests.objects import container
from tests.rules.advice.rows import GONE, HERE, offered, rows_for
from tests.rules.job_examples import CLAIM, with_pod

USE = r"; use (.*?)(?: \(newer Kubernetes refuses this\))?$"
OR_USE = r", or use (\w+)"
POD = "spec.tasks[0].template.spec"
MAIN = f"{POD}.containers[0]"
MOUNT, CONTEXT = f"{MAIN}.volumeMounts[0]", f"{MAIN}.securityContext"
REMOVE, TAKE = {HERE: GONE}, {HERE: offered}
RUN = {"exec": {"command": ["true"]}}
SCRATCH, CLAIMED = (
    {"name": "data", "emptyDir": {}},
    {"name": "disk", "persistentVolumeClaim": {"claimName": "c"}},
)
DEVICE = {"name": "disk", "devicePath": "/dev/x"}
NODE_TERMS = "requiredDuringSchedulingIgnoredDuringExecution"
PAGES = "hugepages-2Mi"

# These rows mend a template by itself, whatever classes and claims the cluster has.
ALONE = {"rule_overrides": dict.fromkeys(("priority-class", "runtime-class", "volume-claim"), OFF)}
row = rows_for("job-pod-template", settings=ALONE)


def main(pod=None, **fields):
    return with_pod(containers=[container(**fields)], **(pod or {}))


def mounted(**fields):
    return main({"volumes": [SCRATCH]}, volumeMounts=[{"name": "data", "mountPath": "/d", **fields}])


def volume(**source):
    return with_pod(volumes=[{"name": "data", **source}])


def ephemeral(metadata=None, **spec):
    return volume(ephemeral={"volumeClaimTemplate": {"metadata": metadata or {}, "spec": CLAIM | spec}})


def limits(pod=None, **amounts):
    return main(pod, resources={"limits": amounts})


def secure(pod=None, **fields):
    return main(pod, securityContext=fields)


def tolerating(**fields):
    return with_pod(tolerations=[fields])


def spread(**fields):
    constraint = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule"}
    return with_pod(topologySpreadConstraints=[constraint | fields])


def on_nodes(**term):
    return with_pod(affinity={"nodeAffinity": {NODE_TERMS: {"nodeSelectorTerms": [term]}}})


def annotated(annotations):
    obj = with_pod()
    obj["spec"]["tasks"][0]["template"]["metadata"] = {"annotations": annotations}
    return obj


def sleeping(seconds, grace):
    return main(
        {"terminationGracePeriodSeconds": grace}, lifecycle={"preStop": {"sleep": {"seconds": seconds}}}
    )


def without(*paths):
    """One way out for each path, which removes it."""
    return [{path: GONE} for path in paths]


# Templates whose message offers a list or a range, each value of which has to do as it stands.
OFFERS = [
    main(imagePullPolicy="x"),
    main(terminationMessagePolicy="x"),
    main(ports=[{"containerPort": 0}]),
    main(ports=[{"containerPort": 80, "protocol": "x"}]),
    main(ports=[{"containerPort": 80, "hostPort": -1}]),
    main({"hostNetwork": True}, ports=[{"containerPort": 80, "hostPort": -1}]),
    *(
        main(**{probe: RUN | {field: -1}})
        for probe in ("livenessProbe", "readinessProbe")
        for field in (
            "initialDelaySeconds",
            "timeoutSeconds",
            "periodSeconds",
            "successThreshold",
            "failureThreshold",
        )
    ),
    main(startupProbe=RUN | {"successThreshold": 2}),
    main(livenessProbe=RUN | {"terminationGracePeriodSeconds": 0}),
    main(livenessProbe={"httpGet": {"port": 80, "scheme": "x"}}),
    main(livenessProbe={"tcpSocket": {"port": 0}}),
    sleeping(60, 30),
    main(resizePolicy=[{"resourceName": "x", "restartPolicy": "NotRequired"}]),
    main(resizePolicy=[{"resourceName": "cpu", "restartPolicy": "x"}]),
    main(resizePolicy=[{"resourceName": "cpu", "restartPolicy": "RestartContainer"}]),
    limits(cpu=-1),
    mounted(mountPropagation="x"),
    mounted(recursiveReadOnly="x"),
    mounted(recursiveReadOnly="x", readOnly=True),
    secure(runAsUser=-1),
    secure(procMount="x"),
    secure(seccompProfile={"type": "x"}),
    secure(seccompProfile={"type": "x", "localhostProfile": "p"}),
    with_pod(securityContext={"fsGroup": -1}),
    with_pod(securityContext={"fsGroupChangePolicy": "x"}),
    with_pod(restartPolicy="x"),
    with_pod(dnsPolicy="x"),
    with_pod(dnsPolicy="x", dnsConfig={"nameservers": ["192.0.2.1"]}),
    with_pod(preemptionPolicy="x"),
    with_pod(activeDeadlineSeconds=0),
    with_pod(os={"name": "x"}),
    tolerating(key="k", operator="x"),
    tolerating(key="k", operator="x", value="v"),
    tolerating(key="k", effect="x"),
    tolerating(key="k", effect="x", tolerationSeconds=1),
    spread(maxSkew=0),
    spread(minDomains=0),
    spread(whenUnsatisfiable="x"),
    spread(whenUnsatisfiable="x", minDomains=2),
    spread(nodeTaintsPolicy="x"),
    volume(emptyDir={"sizeLimit": -1}),
    volume(hostPath={"path": "/a", "type": "x"}),
    ephemeral(accessModes=["x"]),
    ephemeral(volumeMode="x"),
]

ROWS = [
    *(row(obj, USE) for obj in OFFERS),
    row(with_pod(containers=[]), "at least one container", {HERE: [container()]}),
    row(main(image=""), "give the image", {HERE: "busybox"}),
    row(main(name="Main"), "use at most 63", {HERE: "m" * 63}),
    row(main(name=""), "is empty; use at most 63", {HERE: "m"}),
    row(with_pod(containers=[container()] * 2), "give each its own", {HERE: "other"}),
    row(with_pod(ephemeralContainers=[container("debug")]), "remove them", REMOVE),
    row(
        with_pod(initContainers=[container("init", startupProbe=RUN)]),
        "restartPolicy to (Always)",
        REMOVE,
        {f"{POD}.initContainers[0].restartPolicy": offered},
    ),
    row(main(livenessProbe={}), "set one", {HERE: RUN}),
    row(
        main(livenessProbe=RUN | {"tcpSocket": {"port": 1}}),
        "keep only one",
        *without("@.exec", "@.tcpSocket"),
    ),
    row(main(readinessProbe=RUN | {"terminationGracePeriodSeconds": 1}), "remove it", REMOVE),
    row(sleeping(5, 0), "remove the hook", {f"{MAIN}.lifecycle": GONE}),
    row(main({"hostNetwork": True}, ports=[{"containerPort": 80, "hostPort": 81}]), r"containerPort (\d+)"),
    row(
        main(env=[{"name": "A", "value": "a", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]),
        "keep only one",
        *without("@.value", "@.valueFrom"),
    ),
    row(limits(cpu="one"), "write it like (.*)"),
    row(limits(**{"example.com/gpu": "0.5"}), "use a whole number", {HERE: 1}),
    row(limits(gpu=1), r"a name like (\S+)", {f"{MAIN}.resources.limits": lambda name: {name: 1}}),
    row(
        limits(cpu=1, **{"hugepages-x": "2Mi"}),
        r"a name like (\S+)",
        {HERE: GONE, f"{MAIN}.resources.limits": lambda name: {"cpu": 1, name: "2Mi"}},
    ),
    row(limits(cpu=1, **{PAGES: "3Mi"}), "a multiple of (.*)"),
    row(limits(**{PAGES: "2Mi"}), "limit for (.*)", {f"{HERE}.requests": lambda name: {name: 1}}),
    row(with_pod(overhead={PAGES: "2Mi"}), "add (.*)", {HERE: lambda name: {PAGES: "2Mi", name: 1}}),
    row(
        main(resources={"requests": {"a.io/b": 1}}),
        "set an equal one",
        {f"{MAIN}.resources.limits": {"a.io/b": 1}},
    ),
    row(main(resources={"requests": {"a.io/b": 1}, "limits": {"a.io/b": 2}}), 'limit (".*"); for this'),
    row(main(resources={"requests": {"cpu": 2}, "limits": {"cpu": 1}}), 'limit (".*"); lower it'),
    row(
        with_pod(resources={"limits": {"a.io/b": 1}}),
        "move it to a container",
        {f"{POD}.resources": GONE, f"{MAIN}.resources.limits": {"a.io/b": 1}},
    ),
    row(
        with_pod(
            resources={"claims": [{"name": "c"}]}, resourceClaims=[{"name": "c", "resourceClaimName": "c"}]
        ),
        "move them to a container",
        {f"{POD}.resources": GONE, f"{MAIN}.resources.claims": [{"name": "c"}]},
    ),
    row(
        main(resources={"claims": [{"name": "c"}]}),
        "add it",
        {f"{POD}.resourceClaims": [{"name": "c", "resourceClaimName": "c"}]},
    ),
    row(mounted(name="x"), "add it, or use one of (.*)", TAKE, {f"{POD}.volumes[0].name": "x"}),
    row(mounted(subPath="a", subPathExpr="b"), "keep only one", *without("@.subPath", "@.subPathExpr")),
    row(mounted(subPath="../a"), "a relative path", {HERE: "a"}),
    row(mounted(mountPropagation="Bidirectional"), OR_USE, TAKE, {f"{CONTEXT}.privileged": True}),
    row(mounted(recursiveReadOnly="Enabled"), "make it one", {f"{MOUNT}.readOnly": True}),
    row(main({"volumes": [SCRATCH, CLAIMED]}, volumeDevices=[DEVICE | {"name": "x"}]), "one of (.*)"),
    row(
        main({"volumes": [SCRATCH, CLAIMED]}, volumeDevices=[DEVICE | {"name": "data"}]),
        "name a pers",
        {HERE: "disk"},
    ),
    row(
        main({"volumes": [CLAIMED], "hostUsers": False}, volumeDevices=[DEVICE]),
        "remove them or hostUsers",
        *without(HERE, f"{POD}.hostUsers"),
    ),
    row(volume(nfs={"path": "/a"}), "needs it", {HERE: "nfs.example"}),
    row(volume(secret={"secretName": "s", "defaultMode": 777}), r"use (\d+ to \d+)"),
    row(
        volume(secret={"secretName": "s", "items": [{"key": "k", "path": "..a"}]}),
        "another name",
        {HERE: "a"},
    ),
    row(volume(flexVolume={"driver": "d", "options": {"k8s.io/a": "b"}}), "another key", REMOVE),
    row(ephemeral({"name": "n"}), "remove it", REMOVE),
    row(
        ephemeral(accessModes=["ReadWriteOncePod", "ReadOnlyMany"]),
        r"use (\w+) alone",
        {HERE: lambda mode: [mode]},
    ),
    row(ephemeral(dataSource={"kind": "VolumeSnapshot", "name": "s"}), OR_USE),
    row(
        ephemeral(
            dataSource={"kind": "PersistentVolumeClaim", "name": "a"},
            dataSourceRef={"kind": "PersistentVolumeClaim", "name": "b"},
        ),
        "keep only one",
        *without(HERE, "@Ref"),
    ),
    row(secure(procMount="Unmasked"), "set spec.hostUsers to false", {f"{POD}.hostUsers": False}),
    row(
        secure(allowPrivilegeEscalation=False, privileged=True),
        "remove one",
        *without(HERE, f"{CONTEXT}.privileged"),
    ),
    row(
        secure(allowPrivilegeEscalation=False, capabilities={"add": ["CAP_SYS_ADMIN"]}),
        "remove one",
        *without(HERE, f"{CONTEXT}.capabilities"),
    ),
    row(
        secure(seccompProfile={"type": "Unconfined", "localhostProfile": "p"}),
        OR_USE,
        REMOVE,
        {f"{CONTEXT}.seccompProfile.type": offered},
    ),
    row(secure({"os": {"name": "windows"}}, runAsUser=1), "remove it", REMOVE),
    row(secure(windowsOptions={"gmsaCredentialSpec": ""}), "give (.*)", {HERE: lambda length: "a" * length}),
    row(secure(windowsOptions={"hostProcess": True}), "set spec.hostNetwork", {f"{POD}.hostNetwork": True}),
    row(
        secure(
            {"hostNetwork": True, "securityContext": {"windowsOptions": {"hostProcess": True}}},
            windowsOptions={"hostProcess": False},
        ),
        "make them equal",
        {HERE: True},
    ),
    *(
        row(
            with_pod(securityContext={"sysctls": [{"name": name, "value": "1"}]}, **{host: True}),
            f"remove it or {host}",
            *without(f"{POD}.securityContext.sysctls[0]", f"{POD}.{host}"),
        )
        for name, host in (("net.core.somaxconn", "hostNetwork"), ("kernel.shmmax", "hostIPC"))
    ),
    row(with_pod(shareProcessNamespace=True, hostPID=True), "remove one", *without(HERE, f"{POD}.hostPID")),
    row(with_pod(hostUsers=False, hostPID=True), "remove it or them", *without(HERE, f"{POD}.hostPID")),
    row(
        tolerating(key="k", operator="Exists", value="v"),
        OR_USE,
        REMOVE,
        {f"{POD}.tolerations[0].operator": offered},
    ),
    row(tolerating(operator="Exists", value="v"), "remove it$", REMOVE),
    row(
        tolerating(key="k", effect="NoSchedule", tolerationSeconds=1),
        OR_USE,
        TAKE,
        {f"{POD}.tolerations[0].tolerationSeconds": GONE},
    ),
    row(
        spread(whenUnsatisfiable="ScheduleAnyway", minDomains=2),
        OR_USE,
        REMOVE,
        {f"{POD}.topologySpreadConstraints[0].whenUnsatisfiable": offered},
    ),
    row(spread(whenUnsatisfiable="ScheduleAnyway", minDomains=0), "use 1 or more|remove it", REMOVE),
    row(on_nodes(matchFields=[{"key": "metadata.name", "operator": "In"}]), "one node's name", {HERE: ["n"]}),
    row(
        on_nodes(matchExpressions=[{"key": "k", "operator": "Exists", "values": ["v"]}]),
        "remove them",
        REMOVE,
    ),
    row(
        with_pod(
            affinity={
                "podAffinity": {
                    NODE_TERMS: [
                        {
                            "topologyKey": "zone",
                            "labelSelector": {},
                            "matchLabelKeys": ["a"],
                            "mismatchLabelKeys": ["a"],
                        }
                    ]
                }
            }
        ),
        "keep each in one",
        REMOVE,
    ),
    row(
        with_pod(dnsConfig={"nameservers": ["192.0.2.1"] * 4}),
        r"at most (\d+)",
        {HERE: lambda n: ["192.0.2.1"] * n},
    ),
    row(with_pod(dnsConfig={"searches": ["a"] * 33}), r"at most (\d+)", {HERE: lambda n: ["a"] * n}),
    row(with_pod(dnsConfig={"searches": ["a" * 63 + ".b"] * 32}), "keep it within", {f"{HERE}[0]": GONE}),
    row(annotated({"a": "b" * 2**18}), r"within (\d+)", {HERE: lambda size: {"a": "b" * (size - 1)}}),
    row(
        annotated({"kubernetes.io/config.mirror": "a"}),
        "or set spec.nodeName",
        REMOVE,
        {f"{POD}.nodeName": "n"},
    ),
    row(
        annotated({"container.apparmor.security.beta.kubernetes.io/x": "unconfined"}),
        "name one that is",
        {f"{MAIN}.name": "x"},
    ),
]
