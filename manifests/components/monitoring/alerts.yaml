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
      rules:
        # Every replica exports vc_admission_shadow, so it counts them under any job name.
        - alert: VcAdmissionDown
          expr: absent(vc_admission_shadow)
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: No replica can be scraped. If none runs, Volcano's objects cannot be written.
        - alert: VcAdmissionOneReplica
          expr: count(vc_admission_shadow) < 2
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Only one replica is left.
        - alert: VcAdmissionFailingReviews
          expr: sum by (path, verdict) (rate(vc_admission_reviews_total{verdict=~"error|unready"}[5m])) > 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: "Reviews of {{ $labels.path }} end as {{ $labels.verdict }}, which fails the write."
        - alert: VcAdmissionSlow
          expr: >-
            histogram_quantile(0.99, sum by (le) (rate(vc_admission_review_duration_seconds_bucket[5m]))) > 3
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: One review in a hundred takes over 3 s of the 10 s that the API server allows.
        - alert: VcAdmissionCacheStale
          expr: vc_admission_cache_stale == 1 unless vc_admission_cache_unavailable == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "The cache of {{ $labels.cache }} in {{ $labels.pod }} is behind the API server."
        - alert: VcAdmissionCacheUnavailable
          expr: max by (cache) (vc_admission_cache_unavailable) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.cache }} cannot be listed, so the rules that read them are off."
        - alert: VcAdmissionCertificateExpiring
          expr: min(vc_admission_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: A served certificate ends within 14 days; its renewal is overdue.
        - alert: VcAdmissionCertificateRejected
          expr: increase(vc_admission_certificate_reload_failures_total[1h]) > 0
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.pod }} could not use a new certificate, and serves the previous one."
        - alert: VcAdmissionTaskRestarting
          expr: increase(vc_admission_task_restarts_total[15m]) > 0
          labels: {severity: warning}
          annotations:
            summary: "The task {{ $labels.task }} in {{ $labels.pod }} died and was started again."
        - alert: VcAdmissionEventsDropped
          expr: sum(rate(vc_admission_events_total{outcome="dropped"}[5m])) > 0
          for: 15m
          labels: {severity: info}
          annotations:
            summary: Some refusals of controllers' requests are only in the log.
        - alert: VcAdmissionStillInShadow
          expr: max(vc_admission_shadow) == 1
          for: 7d
          labels: {severity: info}
          annotations:
            summary: The server has enforced nothing for a week.
