{{/* The flags by which the dispatcher finds a Job's queue, as the items of a YAML list. It runs no rule. */}}
{{- define "vc-admission.dispatchFlags" -}}
{{- range include "vc-admission.ruleFlags" . | fromYamlArray }}
{{- if regexMatch "^--(volcano-version|webhook-namespace|scheduler-config|namespace-queues)=" . }}
- {{ quote . }}
{{- end }}
{{- end }}
{{- end }}

{{/* What it takes to release a Job, as the items of a role's rules. */}}
{{- define "vc-admission.releaseRules" -}}
- apiGroups: [batch.volcano.sh]
  resources: [jobs]
  verbs: [list, watch, patch]
- apiGroups: [scheduling.volcano.sh]
  resources: [podgroups]
  verbs: [get, list, watch, patch]
- apiGroups: [scheduling.volcano.sh]
  resources: [queues]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ quote .Values.schedulerConfigMap }}]
  verbs: [list, watch]
{{- end }}
