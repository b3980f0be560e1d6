"""The kustomize files that are made from the Helm chart. To write them: make docs

They are the base's objects, and the objects and hooks that the components add. Each kustomization.yaml, the
sample ConfigMaps and the swap into Volcano's chart are written by hand.
"""

import yaml

from loadtests.sandbox.cluster import MANIFESTS, NAME, NAMESPACE
from tests.manifests.helm import SAME_AS, merged, template
from tests.manifests.rendering import container

HEADER = "# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.\n"
EVERYTHING = {"hooks": {"reviewEverything": True}}
SOME_PODS = {"hooks": {"overrides": {"validate-pods": {"enabled": True}}}}
HELMS_LABELS = ("app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "helm.sh/chart")
OF_STAGED_INSTALLS = ("vc-admission/stage", "argocd.argoproj.io/sync-wave")
MUTATING, VALIDATING = "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"
RBAC = ("ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding")
EXPLAIN_ROLE = ("ClusterRole", None, f"{NAME}-explain")
# A file -> the kinds of its objects.
BASE = {
    "rbac.yaml": RBAC,
    "flow-control.yaml": ("PriorityLevelConfiguration", "FlowSchema"),
    "certificates.yaml": ("Issuer", "Certificate"),
    "deployment.yaml": ("Deployment", "PodDisruptionBudget"),
    "service.yaml": ("Service",),
    "webhooks.yaml": (MUTATING, VALIDATING),
}
ADDED_OBJECTS = {
    "dispatch/rbac.yaml": RBAC,
    "dispatch/deployment.yaml": ("Deployment", "Service"),
    "hpa/hpa.yaml": ("HorizontalPodAutoscaler",),
    "monitoring/service-monitor.yaml": ("ServiceMonitor",),
    "network-policy/network-policy.yaml": ("NetworkPolicy",),
    "scale-up/placeholders.yaml": (
        *("Namespace", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"),
    ),
    "scale-up/rbac.yaml": RBAC,
    "scale-up/deployment.yaml": ("Deployment", "Service"),
}
ADDED_HOOKS = {
    "kubeflow-training/hooks.yaml": VALIDATING,
    "kuberay/hooks.yaml": VALIDATING,
    "mpi-operator/hooks.yaml": VALIDATING,
    "spark-operator/hooks.yaml": VALIDATING,
    "pods-mutate/hook.yaml": MUTATING,
}


def is_helm_hook(obj):
    """Whether Helm makes the object only for an install or an uninstall. kustomize has nothing like it."""
    return "helm.sh/hook" in obj["metadata"].get("annotations", ())


def rendered(*values):
    """The chart's objects as kustomize has them, by kind, namespace and name."""
    found = {}
    for obj in template(merged(*values)):
        metadata = obj["metadata"]
        if is_helm_hook(obj):
            continue
        for label in HELMS_LABELS:
            metadata.get("labels", {}).pop(label, None)
        remove_the_servers_care_of_the_ca(obj)
        if "webhooks" in obj:
            metadata["annotations"]["cert-manager.io/inject-ca-from"] = f"{NAMESPACE}/{NAME}"
            # The chart keeps a hook that is switched off, without rules.
            obj["webhooks"] = [hook for hook in obj["webhooks"] if "rules" in hook]
            for annotation in OF_STAGED_INSTALLS:
                del metadata["annotations"][annotation]
        if obj["kind"] == "Deployment":
            _leave_to_the_overlay(obj)
        found[obj["kind"], metadata.get("namespace"), metadata["name"]] = obj
    return found


def remove_the_servers_care_of_the_ca(obj):
    """Remove the flags and rights with which the chart's server writes the hooks' caBundle itself."""
    if obj["kind"] == "Deployment":
        _remove_flags(obj, "--ca-cert-file", "--webhook-configuration")
    elif (obj["kind"], obj["metadata"]["name"]) == ("ClusterRole", NAME):
        obj["rules"] = [r for r in obj["rules"] if r["apiGroups"] != ["admissionregistration.k8s.io"]]


def _leave_to_the_overlay(deployment):
    """A kustomization names the image, and Volcano's release if need be."""
    container(deployment)["image"] = NAME
    _remove_flags(deployment, "--volcano-version")


def _remove_flags(deployment, *flags):
    container(deployment)["args"] = [f for f in container(deployment)["args"] if not f.startswith(flags)]


def _of_kinds(objects, kinds):
    return [obj for kind in kinds for obj in objects if obj["kind"] == kind]


def _hooks(objects, kind):
    return objects[kind, None, NAME]["webhooks"]


def _added_conditions(base, before, after, kind):
    """The JSON patch that gives the base's hooks the conditions which `after` has and `before` lacks."""
    patch = []
    for index, hooks in enumerate(zip(*(_hooks(each, kind) for each in (base, before, after)), strict=True)):
        hook, old, new = hooks
        path = f"/webhooks/{index}"
        added = [c for c in new.get("matchConditions", ()) if c not in old.get("matchConditions", ())]
        if added:
            patch.append({"op": "test", "path": f"{path}/name", "value": hook["name"]})
            if "matchConditions" in hook:
                patch += [{"op": "add", "path": f"{path}/matchConditions/-", "value": c} for c in added]
            else:
                patch.append({"op": "add", "path": f"{path}/matchConditions", "value": added})
    return patch


def _removed_rules(base, after, kind):
    """The JSON patch that switches off the base's hooks which `after` lacks. They keep their places."""
    kept, patch = {hook["name"] for hook in _hooks(after, kind)}, []
    for index, hook in enumerate(_hooks(base, kind)):
        if hook["name"] not in kept:
            patch.append({"op": "test", "path": f"/webhooks/{index}/name", "value": hook["name"]})
            patch.append({"op": "remove", "path": f"/webhooks/{index}/rules"})
    return patch


def _documents():
    """Each file under manifests/, with its YAML documents."""
    base = rendered(EVERYTHING)
    for file, kinds in BASE.items():
        yield f"base/{file}", _of_kinds([obj for key, obj in base.items() if key != EXPLAIN_ROLE], kinds)
    yield "base/explain-role.yaml", [base[EXPLAIN_ROLE]]
    for file, kinds in ADDED_OBJECTS.items():
        objects = rendered(EVERYTHING, SAME_AS[file.partition("/")[0]])
        yield f"components/{file}", _of_kinds([obj for key, obj in objects.items() if key not in base], kinds)
    for file, kind in ADDED_HOOKS.items():
        hooks = _hooks(rendered(EVERYTHING, SAME_AS[file.partition("/")[0]]), kind)
        added = [hook for hook in hooks if hook not in _hooks(base, kind)]
        yield f"components/{file}", [[{"op": "add", "path": "/webhooks/-", "value": hook} for hook in added]]
    # For an old Volcano, the chart narrows only the updates.
    updates, narrow = rendered({"volcanoVersion": "1.11"}), rendered(SOME_PODS)
    for file, *change in (
        ("updates/mutating.yaml", base, updates, MUTATING),
        ("updates/validating.yaml", base, updates, VALIDATING),
        ("pods/validating.yaml", updates, narrow, VALIDATING),
    ):
        yield f"components/narrow/{file}", [_added_conditions(base, *change)]
    yield "components/narrow/no-pods.yaml", [_removed_rules(base, rendered(), VALIDATING)]


class _Dumper(yaml.SafeDumper):
    """Writes a long text as a folded block, which needs no escapes."""

    def represent_text(self, text):
        return self.represent_scalar(
            "tag:yaml.org,2002:str", text, ">" if len(text) > 80 and " " in text else None
        )


_Dumper.add_representer(str, _Dumper.represent_text)


def files():
    """Each generated file, and what it should hold."""
    style = {"Dumper": _Dumper, "sort_keys": False, "width": 100}
    return {MANIFESTS / file: HEADER + yaml.dump_all(documents, **style) for file, documents in _documents()}


if __name__ == "__main__":
    for path, content in files().items():
        path.write_text(content)
