{{/* The hooks' matchConditions. docs/compatibility.md says what the narrowed ones skip, and why that is safe. */}}

{{/*
"true" if the pod hook may skip most pods, and else "". It may not if, in any namespace, pod-group-exists is
on or pod-queue-open is enforced. Up to Volcano 1.11 they are by default.
*/}}
{{- define "vc-admission.podHookNarrowed" -}}
{{- $version := include "vc-admission.volcanoVersion" . -}}
{{- $everyPod := or .Values.hooks.reviewEverything (regexMatch `^v?1\.(8|9|10|11)(\.|$)` $version) -}}
{{- /* Without a version, Helm can still see a Volcano from before HyperNodes, which came in 1.12. */ -}}
{{- $apis := .Capabilities.APIVersions -}}
{{- if and (not $version) ($apis.Has "batch.volcano.sh/v1alpha1") (not ($apis.Has "topology.volcano.sh/v1alpha1")) -}}
{{- $everyPod = true -}}
{{- end -}}
{{- range include "vc-admission.chosenModes" . | fromJsonArray -}}
{{- if or (has (get . "pod-group-exists") (list "warn" "enforce")) (eq (get . "pod-queue-open") "enforce") -}}
{{- $everyPod = true -}}
{{- end -}}
{{- end -}}
{{- if not $everyPod }}true{{ end -}}
{{- end }}

{{/*
"true" if /pods/validate is hooked at all, and else "". Even a pod that its conditions skip costs the API
server CPU, so it is hooked only where it needs every pod, or where the values turn a rule for pods on.
*/}}
{{- define "vc-admission.validatesPods" -}}
{{- $forPods := list "pod-budget" "pod-budget-in-group" "pod-leaf-queue" "pod-queue-open" -}}
{{- $isAsked := not (include "vc-admission.podHookNarrowed" .) -}}
{{- range include "vc-admission.chosenModes" . | fromJsonArray -}}
{{- range $rule, $mode := . -}}
{{- if and (has $rule $forPods) (ne $mode "off") }}{{ $isAsked = true }}{{ end -}}
{{- end -}}
{{- end -}}
{{- if $isAsked }}true{{ end -}}
{{- end }}

{{/*
The expression for the writes that a hook leaves to its twin. Takes `root`, and `twin` from files/hooks.yaml.

The controller also makes a PodGroup for a plain pod, with owners that are copied from the pod, and names it
podgroup-<the owner's uid>. Only a Job's has `minTaskMember`, which no tenant can make it write.
*/}}
{{- define "vc-admission.twinsWrites" -}}
{{- $accounts := printf "system:serviceaccount:%s:" .root.Values.volcanoNamespace | toJson -}}
request.userInfo.username.startsWith({{ $accounts }}) &&
{{- if eq .twin "queue-updates" }}
request.operation == "UPDATE" &&
(request.userInfo.username.endsWith("-controllers") || request.userInfo.username.endsWith("-scheduler"))
{{- else }}
request.userInfo.username.endsWith("-controllers")
{{- end }}
{{- if eq .twin "job-updates" }} && request.operation == "UPDATE"{{ end }}
{{- if eq .twin "jobs-podgroups" }} &&
(!object.metadata.name.startsWith("podgroup-") || (has(object.spec) && has(object.spec.minTaskMember)))
{{- end }}
{{- end }}

{{/* The expression for a workload whose pods name one of `schedulers`, or that names a queue. Takes `owner`. */}}
{{- define "vc-admission.meantForVolcano" -}}
{{- $pods := printf "%s.spec.template" .owner -}}
(has({{ $pods }}.spec.schedulerName) && {{ $pods }}.spec.schedulerName in {{ .schedulers }})
{{- range list $pods .owner }} ||
(has({{ . }}.metadata) && has({{ . }}.metadata.annotations) &&
"scheduling.volcano.sh/queue-name" in {{ . }}.metadata.annotations)
{{- end }}
{{- end }}

{{/* The expression for an update that adds, changes or drops one of these annotations of ours. */}}
{{- define "vc-admission.changesAnnotation" -}}
[{{ range $index, $name := . }}{{ if $index }}, {{ end }}"vc-admission/{{ $name }}"{{ end }}].exists(key,
(has(object.metadata.annotations) && key in object.metadata.annotations ?
"=" + object.metadata.annotations[key] : "") !=
(has(oldObject.metadata.annotations) && key in oldObject.metadata.annotations ?
"=" + oldObject.metadata.annotations[key] : ""))
{{- end }}

{{/* The conditions of the hook `name`, as the items of a YAML list. Takes `root` too. */}}
{{- define "vc-admission.conditions" -}}
{{- $values := .root.Values -}}
{{- $schedulers := toJson $values.schedulerNames -}}
{{- $volcanoAccounts := printf "system:serviceaccount:%s:" $values.volcanoNamespace | toJson -}}
{{- $sparkNamesQueue := "has(object.spec.batchSchedulerOptions) && has(object.spec.batchSchedulerOptions.queue)" -}}
{{- $rayIsLabelled := print
  `has(object.metadata.labels) && ("volcano.sh/queue-name" in object.metadata.labels || `
  `("ray.io/scheduler-name" in object.metadata.labels && `
  `object.metadata.labels["ray.io/scheduler-name"] in ` $schedulers "))" -}}

{{- /* The scheduler writes a PodGroup's status as a whole-object update, which must not reach the server. */ -}}
{{- if eq .name "mutate-podgroups" }}
- name: not-the-scheduler
  expression: >-
    request.operation == "CREATE" ||
    !(request.userInfo.username.startsWith({{ $volcanoAccounts }}) &&
    request.userInfo.username.endsWith("-scheduler"))
- name: new-or-loses-something
  expression: >-
    request.operation == "CREATE" || (has(oldObject.status) && !has(object.status)) ||
    (has(oldObject.spec) && has(oldObject.spec.queue) &&
    !(has(object.spec) && has(object.spec.queue) && object.spec.queue == oldObject.spec.queue)) ||
    {{- include "vc-admission.changesAnnotation" (list "submitted-by") | nindent 4 }}
{{- else if has .name (list "mutate-jobflows" "mutate-cronjobs") }}
- name: new-or-stamp-changes
  expression: >-
    request.operation == "CREATE" ||
    {{- include "vc-admission.changesAnnotation" (list "submitted-by") | nindent 4 }}
{{- else if eq .name "move-podgroups" }}
- name: not-the-scheduler
  expression: >-
    !(request.userInfo.username.startsWith({{ $volcanoAccounts }}) &&
    request.userInfo.username.endsWith("-scheduler"))
- name: spec-or-status-changes
  expression: >-
    (has(object.spec) ? (!has(oldObject.spec) || object.spec != oldObject.spec) : has(oldObject.spec)) ||
    (has(object.status) && (!has(oldObject.status) || object.status != oldObject.status))

{{- /* Suspending a Job, and opening or closing a Queue, never depend on this server. */ -}}
{{- else if eq .name "validate-commands" }}
- name: starts-a-job-again
  expression: has(object.action) && object.action in ["ResumeJob", "RestartJob"]

{{- /* Other schedulers' pods and workloads never depend on this server. */ -}}
{{- else if eq .name "validate-pods" }}
- name: volcano-pods-only
  expression: >-
    has(object.spec.schedulerName) && object.spec.schedulerName in {{ $schedulers }}
{{- if include "vc-admission.podHookNarrowed" .root }}
- name: has-budget-or-own-queue
  expression: >-
    has(object.metadata.annotations) &&
    ("volcano.sh/jdb-min-available" in object.metadata.annotations ||
    "volcano.sh/jdb-max-unavailable" in object.metadata.annotations ||
    ("scheduling.volcano.sh/queue-name" in object.metadata.annotations &&
    (!("scheduling.k8s.io/group-name" in object.metadata.annotations) ||
    object.metadata.annotations["scheduling.k8s.io/group-name"] == "")))
{{- end }}
{{- else if has .name (list "validate-deployments" "validate-statefulsets" "validate-batchjobs") }}
- name: volcano-only
  expression: >-
    {{- include "vc-admission.meantForVolcano" (dict "owner" "object" "schedulers" $schedulers) | nindent 4 }}
{{- else if eq .name "validate-batchcronjobs" }}
- name: volcano-only
  expression: >-
    {{- include "vc-admission.meantForVolcano" (dict "owner" "object.spec.jobTemplate" "schedulers" $schedulers) | nindent 4 }}
{{- else if eq .name "validate-sparkapplications" }}
- name: volcano-only
  expression: >-
    has(object.spec) && (has(object.spec.batchScheduler) && object.spec.batchScheduler != "" ?
    object.spec.batchScheduler in {{ $schedulers }} : {{ $sparkNamesQueue }})
{{- else if eq .name "validate-unnamed-sparkapplications" }}
- name: no-scheduler-or-queue
  expression: >-
    has(object.spec) && !(has(object.spec.batchScheduler) && object.spec.batchScheduler != "") &&
    !({{ $sparkNamesQueue }})

{{- /* Since KubeRay 1.3 only its flag chooses the scheduler, so a label is no more than a sign. */ -}}
{{- else if has .name (list "validate-rayclusters" "validate-rayjobs") }}
- name: volcano-only
  expression: >-
    {{ $rayIsLabelled }}
{{- else if has .name (list "validate-unlabelled-rayclusters" "validate-unlabelled-rayjobs") }}
- name: not-labelled
  expression: >-
    !({{ $rayIsLabelled }})
{{- end }}

{{- /* In the namespace default, which is not exempt, the server's own pods still have to start without it. */ -}}
{{- if and (has .name (list "mutate-pods" "validate-pods")) (eq .root.Release.Namespace "default") }}
{{- $name := include "vc-admission.name" .root }}
- name: not-our-own
  expression: >-
    request.namespace != "default" || !has(object.spec.serviceAccountName) ||
    !(object.spec.serviceAccountName in {{ list $name (print $name "-certs") | toJson }})
{{- end }}

{{- /* An update that the server would admit unchanged, such as a label or a finalizer, is not sent. */ -}}
{{- if not $values.hooks.reviewEverything }}
{{- $bySpec := list
  "mutate-jobs" "validate-jobs" "validate-cronjobs" "validate-jobflows" "validate-hypernodes" "validate-jobtemplates" }}
{{- if has .name $bySpec }}
- name: spec-may-change
  expression: >-
    request.operation != "UPDATE" || !has(object.spec) || !has(oldObject.spec) ||
    object.spec != oldObject.spec
    {{- if eq .name "mutate-jobs" }} ||
    {{- include "vc-admission.changesAnnotation" (list "submitted-by" "held") | nindent 4 }}
    {{- end }}
{{- else if has .name (list "mutate-queues" "validate-queues") }}
- name: spec-or-annotations-may-change
  expression: >-
    request.operation != "UPDATE" || !has(object.spec) || !has(oldObject.spec) ||
    object.spec != oldObject.spec ||
    (has(object.metadata.annotations) ?
    !has(oldObject.metadata.annotations) || object.metadata.annotations != oldObject.metadata.annotations :
    has(oldObject.metadata.annotations))
{{- end }}
{{- end }}
{{- end }}
