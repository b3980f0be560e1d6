{{/* The settings that decide verdicts. */}}

{{/* Volcano's version as text, or "" for the server to find it. YAML reads an unquoted 1.10 as the number 1.1, and we know no Volcano 1.1. */}}
{{- define "vc-admission.volcanoVersion" -}}
{{- $version := .Values.volcanoVersion | default "" | toString -}}
{{- if and (not (kindIs "string" .Values.volcanoVersion)) (eq $version "1.1") }}{{ $version = "1.10" }}{{ end -}}
{{- if and $version (not (regexMatch `^v?(1\.([89]|[1-9][0-9]{1,2})|[2-9]\.[0-9]{1,3})(\.[0-9]{1,9}([^0-9].*)?)?$` $version)) -}}
{{- fail (printf "volcanoVersion: %q is not a version from 1.8 on; write it in quotes, such as \"1.14\" or \"1.14.2\"" $version) -}}
{{- end -}}
{{- $version -}}
{{- end }}

{{/* A map of rules' modes as JSON, with `off` for the `false` that YAML makes of an unquoted `off`. */}}
{{- define "vc-admission.modes" -}}
{{- $modes := dict -}}
{{- range $rule, $mode := . -}}
{{- if not (kindIs "invalid" $mode) }}{{ $_ := set $modes $rule ($mode | default "off") }}{{ end -}}
{{- end -}}
{{- toJson $modes -}}
{{- end }}

{{/* The policy file. */}}
{{- define "vc-admission.policy" -}}
{{- $policy := .Values.policy | default dict -}}
{{- $overrides := list -}}
{{- range $policy.overrides -}}
{{- $overrides = append $overrides (set (deepCopy .) "rules" (include "vc-admission.modes" .rules | fromJson)) -}}
{{- end -}}
version: 1
{{ dict "rules" (include "vc-admission.modes" $policy.rules | fromJson) "overrides" $overrides | toYaml }}
{{- end }}

{{/* The modes that the values choose, as a JSON list of maps: the top level's, and then each override's. */}}
{{- define "vc-admission.chosenModes" -}}
{{- $policy := include "vc-admission.policy" . | fromYaml -}}
{{- $chosen := list (merge (include "vc-admission.modes" .Values.rules | fromJson) $policy.rules) -}}
{{- range $policy.overrides }}{{ $chosen = append $chosen .rules }}{{ end -}}
{{- toJson $chosen -}}
{{- end }}

{{/* The flags that decide verdicts, as the items of a YAML list. A flag at its default is left out. */}}
{{- define "vc-admission.ruleFlags" -}}
{{- $values := .Values -}}
{{- with include "vc-admission.volcanoVersion" . }}
- {{ print "--volcano-version=" . | quote }}
{{- end }}
{{- if ne $values.volcanoNamespace "volcano-system" }}
- --webhook-namespace={{ $values.volcanoNamespace }}
{{- end }}
{{- if ne $values.schedulerConfigMap "volcano-scheduler-configmap" }}
- --scheduler-config={{ $values.volcanoNamespace }}/{{ $values.schedulerConfigMap }}
{{- end }}
{{- if ne (join "," $values.schedulerNames) "volcano" }}
{{- range $values.schedulerNames }}
- --scheduler-name={{ . }}
{{- end }}
{{- end }}
{{- range $rule, $mode := include "vc-admission.modes" $values.rules | fromJson }}
- --rule={{ $rule }}={{ $mode }}
{{- end }}
{{- if $values.policy }}
- --policy=/etc/vc-admission/policy/policy.yaml
{{- end }}
{{- /* Without its hook, nothing would send a PodGroup to its namespace's queue. */}}
{{- if not (and $values.namespaceQueues (dig "mutate-podgroups" "enabled" true ($values.hooks.overrides | default dict))) }}
- --namespace-queues=false
{{- end }}
{{- if ne $values.rootCapacity "infinite" }}
- {{ print "--root-capacity=" $values.rootCapacity | quote }}
{{- end }}
{{- if ne (int $values.maxQueueDepth) 5 }}
- --max-queue-depth={{ int $values.maxQueueDepth }}
{{- end }}
{{- if not $values.rootQueueProtection }}
- --enable-root-queue-protection=false
{{- end }}
{{- if $values.queueAllocatedPodsCheck }}
- --enable-queue-allocated-pods-check
{{- end }}
{{- if $values.queueAllocationGate }}
- --feature-gates=SchedulingGatesQueueAdmission=true
{{- end }}
{{- end }}
