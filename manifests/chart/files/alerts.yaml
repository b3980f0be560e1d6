apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: vc-admission
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  groups:
    - name: vc-admission
      # Every alert has the label `namespace`, by which an AlertmanagerConfig picks the alerts that it routes.
      rules:
        # Every replica exports vc_admission_shadow, so it counts them under any job name.
        - alert: VcAdmissionDown
          expr: absent(vc_admission_shadow)
          for: 1m
          # There is no series to take the namespace from. kustomize's `namespace:` changes this one too.
          labels: {severity: critical, namespace: volcano-system}
          annotations:
            summary: No replica can be scraped. If none runs, Volcano's objects cannot be written.
        - alert: VcAdmissionNotReady
          expr: max by (namespace) (vc_admission_ready) == 0
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: Replicas run, but none is ready, so Volcano's objects cannot be written.
        - alert: VcAdmissionOneReplica
          expr: count by (namespace) (vc_admission_shadow) < 2
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Only one replica is left.
        - alert: VcAdmissionFailingReviews
          expr: >-
            sum by (namespace, path, verdict) (rate(vc_admission_reviews_total{verdict=~"error|unready"}[5m])) > 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: "Reviews of {{ $labels.path }} end as {{ $labels.verdict }}, which fails the write."
        - alert: VcAdmissionSlow
          expr: >-
            histogram_quantile(0.99,
            sum by (namespace, le) (rate(vc_admission_review_duration_seconds_bucket[5m]))) > 3
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: One review in a hundred takes over 3 s of the 10 s that the API server allows.
        - alert: VcAdmissionLoopLagging
          expr: vc_admission_loop_lag_seconds > 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "In {{ $labels.pod }}, work that is ready waits over a second for its turn."
        # A cache whose lag comes and goes is never stale for long enough to raise the next alert.
        - alert: VcAdmissionCacheLagging
          expr: avg_over_time(vc_admission_cache_lag_seconds[5m]) > 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.pod }} can't keep up with the changes to {{ $labels.cache }}."
        - alert: VcAdmissionCacheStale
          expr: vc_admission_cache_stale == 1 unless vc_admission_cache_unavailable == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "The cache of {{ $labels.cache }} in {{ $labels.pod }} is behind the API server."
        - alert: VcAdmissionCacheUnavailable
          expr: max by (namespace, cache) (vc_admission_cache_unavailable) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.cache }} cannot be listed, so the rules that read them are off."
        - alert: VcAdmissionCertificateExpiring
          expr: min by (namespace) (vc_admission_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: A served certificate ends within 14 days; its renewal is overdue.
        - alert: VcAdmissionCertificateRejected
          expr: increase(vc_admission_certificate_reload_failures_total[1h]) > 0
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.pod }} could not use a new certificate, and serves the previous one."
        - alert: VcAdmissionPolicyRejected
          expr: max by (namespace) (vc_admission_policy_file_broken) == 1
          for: 1m
          labels: {severity: warning}
          annotations:
            summary: The policy file is broken. Running replicas keep the last good one, but a new pod can't start.
        - alert: VcAdmissionQueueTreeBroken
          expr: max by (namespace, fault, repair) (vc_admission_queue_tree_faults) > 0
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: >-
              The tree of Queues is broken ({{ $labels.fault }}), which can stop all scheduling. To repair it,
              {{ $labels.repair }}. The Event QueueTreeBroken names the queue.
        - alert: VcAdmissionWorkUnrouted
          expr: max by (namespace) (vc_admission_unrouted_jobs) > 0
          for: 1m
          labels: {severity: warning}
          annotations:
            summary: Jobs run in the queue default although their namespace routes work. See the Events RoutingMissed.
        - alert: VcAdmissionReleaseUnknown
          expr: max by (namespace) (vc_admission_volcano_release_info{source="unknown"}) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Volcano's release can't be told, so only the rules that hold on every release are on.
        - alert: VcAdmissionPodsUnreviewed
          expr: max by (namespace, rule) (vc_admission_rule_misses_pods) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "Volcano's release, or your policy, needs {{ $labels.rule }} for pods that the hook skips."
        - alert: VcAdmissionSchedulerConfigUnknown
          expr: max by (namespace) (vc_admission_scheduler_config_unknown) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The scheduler's ConfigMap is missing, unreadable or invalid, so some warnings are off.
        - alert: VcAdmissionHooksOpen
          expr: max by (namespace) (vc_admission_hooks_open) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The hooks fail open or are off, as after a rollback, so a Job could be stored with no defaults.
        - alert: VcAdmissionWorkCannotStart
          expr: >-
            max by (namespace, queue, cause)
            (vc_admission_waiting_gangs{cause=~"queue-missing|queue-not-open|queue-too-small"}) > 0
          for: 15m
          labels: {severity: info}
          annotations:
            summary: "Work in queue {{ $labels.queue }} can never start as things are: {{ $labels.cause }}."
        - alert: VcAdmissionTaskRestarting
          expr: increase(vc_admission_task_restarts_total[15m]) > 0
          labels: {severity: warning}
          annotations:
            summary: "The task {{ $labels.task }} in {{ $labels.pod }} died and was started again."
        - alert: VcAdmissionEventsDropped
          expr: sum by (namespace) (rate(vc_admission_events_total{outcome="dropped"}[5m])) > 0
          for: 15m
          labels: {severity: info}
          annotations:
            summary: Some refusals of controllers' requests are only in the log.
        - alert: VcAdmissionStillInShadow
          expr: max by (namespace) (vc_admission_shadow) == 1
          for: 7d
          labels: {severity: info}
          annotations:
            summary: The server has enforced nothing for a week.
        - alert: VcAdmissionHeldWorkStalled
          expr: >-
            (max by (namespace) (vc_admission_waiting_gangs{cause="held"}) > 0
            unless on (namespace) max by (namespace) (vc_admission_dispatch_leader) == 1)
            or max by (namespace) (vc_admission_dispatch_failing_jobs) > 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: Jobs are held, and no dispatcher leads or it can't release them.
        - alert: VcAdmissionLimitsHaveNoEffect
          expr: max by (namespace) (vc_admission_cannot_hold) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: There is a dispatcher, but the server can't hold new work, so running limits have no effect.
        # The last two are about the scale-up component, and are silent without it.
        - alert: VcAdmissionScaleUpStalled
          expr: >-
            max by (namespace) (vc_admission_scale_up_cache_stale) == 1
            or max by (namespace) (vc_admission_scale_up_failing_gangs) > 0
            or max by (namespace) (vc_admission_scale_up_leader) == 0
            or max by (namespace) (up{service=~".*vc-admission.*-scale-up"}) == 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: scale-up has no leader, has a stale cache or can't write placeholders, so gangs may get no nodes.
        - alert: VcAdmissionScaleUpGaveUp
          expr: sum by (namespace) (increase(vc_admission_scale_up_gangs_total{outcome="given_up"}[30m])) > 0
          labels: {severity: warning}
          annotations:
            summary: A gang asked for nodes, and had not started when its time was up.
