"""The alerts, as Prometheus' own `promtool` evaluates them."""

import os
import shutil
import subprocess

import pytest
import yaml

from loadtests.sandbox.binaries import control_plane_binaries
from loadtests.sandbox.cluster import MANIFESTS, NAMESPACE
from tests.manifests.rendering import only

pytestmark = pytest.mark.api_server

MONITORING = MANIFESTS / "components" / "monitoring"
RULES = yaml.safe_load((MONITORING / "alerts.yaml").read_text())["spec"]
MINUTES = 30


def steady(value, step=0):
    return f"{value}+{step}x{MINUTES}"


# What each of two replicas exports when all is well, with a sample a minute.
HEALTHY = {
    "shadow{}": steady(0),
    "ready{}": steady(1),
    'reviews_total{path="/jobs/validate",verdict="allowed"}': steady(0, 100),
    'reviews_total{path="/jobs/validate",verdict="error"}': steady(0),
    'review_duration_seconds_bucket{le="3.0"}': steady(0, 100),
    'review_duration_seconds_bucket{le="10.0"}': steady(0, 100),
    'review_duration_seconds_bucket{le="+Inf"}': steady(0, 100),
    "loop_lag_seconds{}": steady(0.05),
    'cache_lag_seconds{cache="jobs"}': steady(0),
    'cache_stale{cache="jobs"}': steady(0),
    'cache_unavailable{cache="jobs"}': steady(0),
    "certificate_expiry_timestamp_seconds{}": steady(60 * 86400),
    "certificate_reload_failures_total{}": steady(0),
    "policy_file_broken{}": steady(0),
    'task_restarts_total{task="jobs"}': steady(0),
    'events_total{outcome="dropped"}': steady(0),
}
UNREADY = HEALTHY | {"ready{}": steady(0)}
SCALE_UP = {
    "up": steady(1),
    'scale_up_cache_stale{cache="pods"}': steady(0),
    "scale_up_failing_gangs{}": steady(0),
    "scale_up_leader{}": steady(1),
    'scale_up_gangs_total{outcome="given_up"}': steady(0),
    'scale_up_gangs_total{outcome="started"}': steady(0, 1),
}
HELD = {'waiting_gangs{queue="a",cause="held"}': steady(9)}


def scale_up_with(changes):
    return [HEALTHY, HEALTHY, SCALE_UP | changes]


def one_with(changes):
    return [HEALTHY, HEALTHY | changes]


# For each alert, replicas that raise it and no other.
RAISING = {
    "Down": [],
    "NotReady": [UNREADY, UNREADY],
    "OneReplica": [HEALTHY],
    "FailingReviews": one_with({'reviews_total{path="/jobs/validate",verdict="error"}': steady(0, 1)}),
    "Slow": one_with({'review_duration_seconds_bucket{le="3.0"}': steady(0, 50)}),
    "LoopLagging": one_with({"loop_lag_seconds{}": steady(1.5)}),
    "CacheLagging": one_with({'cache_lag_seconds{cache="jobs"}': "0 4 " * MINUTES}),
    "CacheStale": one_with({'cache_stale{cache="jobs"}': steady(1)}),
    "CacheUnavailable": one_with(
        {'cache_stale{cache="jobs"}': steady(1), 'cache_unavailable{cache="jobs"}': steady(1)}
    ),
    "CertificateExpiring": one_with({"certificate_expiry_timestamp_seconds{}": steady(13 * 86400)}),
    "CertificateRejected": one_with({"certificate_reload_failures_total{}": steady(0, 1)}),
    "QueueTreeBroken": one_with({'queue_tree_faults{fault="cycle",repair="break it"}': steady(1)}),
    "WorkUnrouted": one_with({"unrouted_jobs{}": steady(1)}),
    "ReleaseUnknown": one_with({'volcano_release_info{release="unknown",source="unknown"}': steady(1)}),
    "PodsUnreviewed": one_with({'rule_misses_pods{rule="pod-group-exists"}': steady(1)}),
    "SchedulerConfigUnknown": one_with({"scheduler_config_unknown{}": steady(1)}),
    "WorkCannotStart": one_with({'waiting_gangs{queue="a",cause="queue-too-small"}': steady(1)}),
    "HooksOpen": one_with({"hooks_open{}": steady(1)}),
    "PolicyRejected": one_with({"policy_file_broken{}": steady(1)}),
    "TaskRestarting": one_with({'task_restarts_total{task="jobs"}': steady(0, 1)}),
    "EventsDropped": one_with({'events_total{outcome="dropped"}': steady(0, 1)}),
    "StillInShadow": one_with({"shadow{}": steady(1)}),
    "HeldWorkStalled": [*one_with(HELD), {"up": steady(1), "dispatch_leader{}": steady(0)}],
    "LimitsHaveNoEffect": one_with({"cannot_hold{}": steady(1)}),
    "ScaleUpStalled": scale_up_with({'scale_up_cache_stale{cache="pods"}': steady(1)}),
    "ScaleUpGaveUp": scale_up_with({'scale_up_gangs_total{outcome="given_up"}': "0x20 1x10"}),
}
ALSO_STALLED = {
    "writes fail": scale_up_with({"scale_up_failing_gangs{}": steady(1)}),
    "no copy leads": scale_up_with({"scale_up_leader{}": steady(0)}),
    "scale-up is down": [HEALTHY, HEALTHY, {"up": steady(0)}],
}
QUIET = {
    "held work has a leader": [*one_with(HELD), {"up": steady(1), "dispatch_leader{}": steady(1)}],
    "scale-up is well": scale_up_with({}),
    "a write of scale-up failed once": scale_up_with({"scale_up_failing_gangs{}": f"0x{MINUTES - 2} 1 1"}),
    "all is well": [HEALTHY, HEALTHY],
    "one replica is starting": [HEALTHY, UNREADY],
    "a broken policy was mended": one_with({"policy_file_broken{}": f"1x{MINUTES - 2} 0 0"}),
    "work waits its turn": one_with({'waiting_gangs{queue="a",cause="not-admitted"}': steady(9)}),
    "one stall": one_with({"loop_lag_seconds{}": f"0x{MINUTES - 2} 5 5"}),
    "one burst of changes": one_with({'cache_lag_seconds{cache="jobs"}': f"0x{MINUTES - 2} 9 0"}),
}


def series_name(metric, pod):
    labels = f'{{namespace="{NAMESPACE}",pod="{pod}",'
    if metric == "up":
        return f'up{labels}service="vc-admission-scale-up"}}'
    return "vc_admission_" + metric.replace("{", labels)


def scenario(name, replicas, alert=None):
    series = [
        {
            "series": series_name(metric, pod),
            "values": values,
        }
        for pod, replica in enumerate(replicas)
        for metric, values in replica.items()
    ]
    # The alert that takes a week to fire counts as soon as it is pending.
    raised = 'ALERTS{alertstate="firing"} or ALERTS{alertname="VcAdmissionStillInShadow"}'
    labels = f'{{alertname="VcAdmission{alert}",namespace="{NAMESPACE}"}}'
    check = {
        "expr": f"count by (alertname, namespace) ({raised})",
        "eval_time": f"{MINUTES}m",
        "exp_samples": [{"labels": labels, "value": 1}] if alert else [],
    }
    return {"name": name, "interval": "1m", "input_series": series, "promql_expr_test": [check]}


@pytest.mark.skipif(not shutil.which("promtool"), reason="put Prometheus' promtool on PATH")
def test_each_alert_fires_on_its_trouble_alone_and_names_the_namespace(tmp_path):
    (group,) = RULES["groups"]
    assert {rule["alert"] for rule in group["rules"]} == {f"VcAdmission{alert}" for alert in RAISING}
    tests = [scenario(alert, replicas, alert) for alert, replicas in RAISING.items()]
    tests += [scenario(name, replicas, "ScaleUpStalled") for name, replicas in ALSO_STALLED.items()]
    tests += [scenario(name, replicas) for name, replicas in QUIET.items()]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(RULES))
    (tmp_path / "tests.yaml").write_text(yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": tests}))
    for command in (["check", "rules", "rules.yaml"], ["test", "rules", "tests.yaml"]):
        ran = subprocess.run(
            ["promtool", *command], cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert ran.returncode == 0, ran.stdout + ran.stderr


def test_the_spelt_out_namespace_follows_an_overlay(tmp_path):
    overlay = {"namespace": "elsewhere", "components": [os.path.relpath(MONITORING, tmp_path.resolve())]}
    (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(overlay))
    rendered = subprocess.check_output([control_plane_binaries() / "kubectl", "kustomize", tmp_path])
    (group,) = only(yaml.safe_load_all(rendered), "PrometheusRule")["spec"]["groups"]
    spelt_out = {r["alert"]: r["labels"]["namespace"] for r in group["rules"] if "namespace" in r["labels"]}
    assert spelt_out == {"VcAdmissionDown": "elsewhere"}
