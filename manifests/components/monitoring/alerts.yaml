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
            description: >-
              No replica has been scraped for a minute. If none is running, writes are failing: mend the pods, or
              delete the hooks, as docs/runbook.md says. If they are running and ready, only the scrape is broken, so
              look at the ServiceMonitor and at any NetworkPolicy.
        - alert: VcAdmissionNotReady
          expr: max by (namespace) (vc_admission_ready) == 0
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: Replicas run, but none is ready, so Volcano's objects cannot be written.
            description: >-
              Replicas are running, but none has been ready for a minute, so writes are failing. The log and `/readyz`
              give the reason. Either the server can't list Queues, or a `caBundle` lacks its CA.
        - alert: VcAdmissionOneReplica
          expr: count by (namespace) (vc_admission_shadow) < 2
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Only one replica is left.
            description: >-
              Only one replica has been scraped for 15 minutes. Reviews still work, but losing that pod would stop
              writes. Run `kubectl describe pod` on the other one, or raise `replicas` to 2.
        - alert: VcAdmissionFailingReviews
          expr: >-
            sum by (namespace, path, verdict) (rate(vc_admission_reviews_total{verdict=~"error|unready"}[5m])) > 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: "Reviews of {{ $labels.path }} end as {{ $labels.verdict }}, which fails the write."
            description: >-
              For 2 minutes, reviews of one path have ended as `error` or `unready`, and each of those fails its
              write. `error` is a bug of ours, so please report the traceback in the log. If the traceback is in one
              rule, turn that rule `off` meanwhile. `unready` means that a cache is not yet filled, and `/readyz` says
              which.
        - alert: VcAdmissionSlow
          expr: >-
            histogram_quantile(0.99,
            sum by (namespace, le) (rate(vc_admission_review_duration_seconds_bucket[5m]))) > 3
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: One review in a hundred takes over 3 s of the 10 s that the API server allows.
            description: >-
              For 10 minutes, one review in a hundred has taken over 3 s. At 10 s the API server gives up, and the
              write fails. Add replicas or CPU.
        - alert: VcAdmissionLoopLagging
          expr: vc_admission_loop_lag_seconds > 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "In {{ $labels.pod }}, work that is ready waits over a second for its turn."
            description: >-
              In each of the last 5 minutes, work in one replica has waited over a second for its turn. The process is
              short of CPU. Lift any CPU limit, and add replicas or CPU.
        # A cache whose lag comes and goes is never stale for long enough to raise the next alert.
        - alert: VcAdmissionCacheLagging
          expr: avg_over_time(vc_admission_cache_lag_seconds[5m]) > 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.pod }} can't keep up with the changes to {{ $labels.cache }}."
            description: >-
              For 5 minutes, changes to one kind of object have taken over a second on average to reach a replica's
              cache. At 2 s the cache counts as stale. Add CPU, or find out what changes that kind so often. More
              replicas don't help here, because each one watches everything.
        - alert: VcAdmissionCacheStale
          expr: vc_admission_cache_stale == 1 unless vc_admission_cache_unavailable == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "The cache of {{ $labels.cache }} in {{ $labels.pod }} is behind the API server."
            description: >-
              A cache has been behind the API server for 5 minutes. Refusals that rest on it have become `try again`,
              and work that should be refused may pass. The log names the cause, such as a lost connection or a
              permission that was taken away.
        - alert: VcAdmissionCacheUnavailable
          expr: max by (namespace, cache) (vc_admission_cache_unavailable) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.cache }} cannot be listed, so the rules that read them are off."
            description: >-
              One kind of object could not be listed for 15 minutes, so the rules that read it are off. The log names
              those rules. Grant the permission or install the CRD, and the server notices with no restart. If you
              don't want the rules, set them to `off`.
        - alert: VcAdmissionCertificateExpiring
          expr: min by (namespace) (vc_admission_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: A served certificate ends within 14 days; its renewal is overdue.
            description: >-
              The serving certificate ends within 14 days, and every call will fail when it does. With cert-manager,
              `kubectl describe certificate vc-admission -n NAMESPACE` says why it was not renewed. Otherwise
              change its Secret.
        - alert: VcAdmissionCertificateRejected
          expr: increase(vc_admission_certificate_reload_failures_total[1h]) > 0
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.pod }} could not use a new certificate, and serves the previous one."
            description: >-
              In the last hour a replica found a new certificate that is broken, expired or doesn't match its key. It
              still serves the previous one. Mend the Secret before a pod restarts, because a new pod has no previous
              one.
        - alert: VcAdmissionPolicyRejected
          expr: max by (namespace) (vc_admission_policy_file_broken) == 1
          for: 1m
          labels: {severity: warning}
          annotations:
            summary: The policy file is broken. Running replicas keep the last good one, but a new pod can't start.
            description: >-
              The policy file has been unusable for a minute, and the log gives the line at fault. Running replicas
              keep the last good policy, but a new pod would not start. So mend the file before a pod restarts.
        - alert: VcAdmissionQueueTreeBroken
          expr: max by (namespace, fault, repair) (vc_admission_queue_tree_faults) > 0
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: >-
              The tree of Queues is broken ({{ $labels.fault }}), which can stop all scheduling. To repair it,
              {{ $labels.repair }}. The Event QueueTreeBroken names the queue.
            description: >-
              The stored Queues have a loop, a missing parent, children that exceed their parent, or a PodGroup in a
              queue with children. With the hierarchy on, that can stop all scheduling. Writes that race, or that came
              while no hook ran, can cause it. The Event names the queue and the repair: `kubectl get events -n
              default --field-selector reason=QueueTreeBroken`
        - alert: VcAdmissionWorkUnrouted
          expr: max by (namespace) (vc_admission_unrouted_jobs) > 0
          for: 1m
          labels: {severity: warning}
          annotations:
            summary: Jobs run in the queue default although their namespace routes work. See the Events RoutingMissed.
            description: >-
              Jobs are in the queue `default` although their namespace routes work to another. Their PodGroups were
              made in an outage, or before the namespace was annotated. Each Job's Event has the command that moves
              it: `kubectl get events -A --field-selector reason=RoutingMissed`.
        - alert: VcAdmissionReleaseUnknown
          expr: max by (namespace) (vc_admission_volcano_release_info{source="unknown"}) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Volcano's release can't be told, so only the rules that hold on every release are on.
            description: >-
              For 15 minutes the server could not tell Volcano's release from the CRDs, so some rules are off. The log
              says why. Set `volcanoVersion`.
        - alert: VcAdmissionPodsUnreviewed
          expr: max by (namespace, rule) (vc_admission_rule_misses_pods) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "Volcano's release, or your policy, needs {{ $labels.rule }} for pods that the hook skips."
            description: >-
              Volcano is 1.11 or older, or your policy has a rule that needs every pod, and the pod hook skips most.
              Set hooks.reviewEverything, or with kustomize use components/narrow/updates in place of
              components/narrow.
        - alert: VcAdmissionSchedulerConfigUnknown
          expr: max by (namespace) (vc_admission_scheduler_config_unknown) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The scheduler's ConfigMap is missing, unreadable or invalid, so some warnings are off.
            description: >-
              For 15 minutes the scheduler's ConfigMap has been missing, unreadable, or one that the scheduler
              rejects. Check `schedulerConfigMap`, and look in the scheduler's log.
        - alert: VcAdmissionHooksOpen
          expr: max by (namespace) (vc_admission_hooks_open) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The hooks fail open or are off, as after a rollback, so a Job could be stored with no defaults.
            description: >-
              For 15 minutes none of the chart's hooks has failed closed, as in a trial, after a rollback, or after an
              install that the API server can't reach. Take step 3 of docs/install.md, and close them. If Volcano's
              webhook is to stay on, set hooks.stage to beside-volcano.
        - alert: VcAdmissionWorkCannotStart
          expr: >-
            max by (namespace, queue, cause)
            (vc_admission_waiting_gangs{cause=~"queue-missing|queue-not-open|queue-too-small"}) > 0
          for: 15m
          labels: {severity: info}
          annotations:
            summary: "Work in queue {{ $labels.queue }} can never start as things are: {{ $labels.cause }}."
            description: >-
              For 15 minutes a PodGroup has waited for a queue that is missing, closed, or too small for it even when
              empty. `vc-admission jobs -A` lists such work as `stuck`, and `explain` gives the ways out.
        - alert: VcAdmissionTaskRestarting
          expr: increase(vc_admission_task_restarts_total[15m]) > 0
          labels: {severity: warning}
          annotations:
            summary: "The task {{ $labels.task }} in {{ $labels.pod }} died and was started again."
            description: >-
              In the last 15 minutes a background task died and was started again. That is a bug of ours, so please
              report the traceback in the log.
        - alert: VcAdmissionEventsDropped
          expr: sum by (namespace) (rate(vc_admission_events_total{outcome="dropped"}[5m])) > 0
          for: 15m
          labels: {severity: info}
          annotations:
            summary: Some refusals of controllers' requests are only in the log.
            description: >-
              For 15 minutes, some Events about refusals have not been written, so users may not learn why a
              controller makes no pods. Verdicts are not affected. Look in the log for a controller that is refused
              over and over, or for `no permission to create events`.
        - alert: VcAdmissionStillInShadow
          expr: max by (namespace) (vc_admission_shadow) == 1
          for: 7d
          labels: {severity: info}
          annotations:
            summary: The server has enforced nothing for a week.
            description: >-
              The server has run with `--shadow` for a week, so it has refused nothing and filled in no default. End
              the trial, and take step 2 of docs/install.md.
        - alert: VcAdmissionHeldWorkStalled
          expr: >-
            (max by (namespace) (vc_admission_waiting_gangs{cause="held"}) > 0
            unless on (namespace) max by (namespace) (vc_admission_dispatch_leader) == 1)
            or max by (namespace) (vc_admission_dispatch_failing_jobs) > 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: Jobs are held, and no dispatcher leads or it can't release them.
            description: >-
              For 5 minutes Jobs have been held while no dispatcher leads with current caches, or its writes have
              failed. No new Job under a limit or a quota starts. `kubectl logs -n NAMESPACE
              deployment/vc-admission-dispatch` gives the reason. If it can't be mended soon, free the held Jobs, as
              docs/runbook.md says.
        - alert: VcAdmissionLimitsHaveNoEffect
          expr: max by (namespace) (vc_admission_cannot_hold) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: There is a dispatcher, but the server can't hold new work, so running limits have no effect.
            description: >-
              There is a dispatcher, but the server holds no new work. Its log says why: usually Volcano's own hook
              for PodGroups is registered.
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
            description: >-
              For 10 minutes the scale-up controller has had no leader or a stale cache, or has failed to write
              placeholders. Gangs may get no nodes, but reviews are not affected. `kubectl logs -n NAMESPACE
              deployment/vc-admission-scale-up` gives the reason. If it stays down, run `kubectl delete pods --all -n
              vc-admission-placeholders`, because placeholders that are left over can buy nodes.
        - alert: VcAdmissionScaleUpGaveUp
          expr: sum by (namespace) (increase(vc_admission_scale_up_gangs_total{outcome="given_up"}[30m])) > 0
          labels: {severity: warning}
          annotations:
            summary: A gang asked for nodes, and had not started when its time was up.
            description: >-
              In the last 30 minutes a gang asked for nodes, and had not started when its time was up. It is tried
              again after a pause. Find it with `kubectl get events -A --field-selector reason=NodesGivenUp`. Then
              look in the autoscaler's log for a pool that is at its maximum, is out of stock, or doesn't fit the
              pods.
