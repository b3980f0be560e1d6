{{/* "true" if the values need /pods/mutate, and else "". */}}
{{- define "vc-admission.mutatesPods" -}}
{{- $asked := dig "mutate-pods" "enabled" false (.Values.hooks.overrides | default dict) -}}
{{- if or .Values.resourceGroups .Values.queueAllocationGate $asked }}true{{ end -}}
{{- end }}

{{/*
One hook, as an item of `webhooks`. Takes `root`, and `hook`, an entry of files/hooks.yaml.

It has no caBundle. cert-manager or the server fills that in, and Helm, Argo CD and Flux leave alone a field
that they never set. Defaults inside an atomic list, such as `scope`, are spelt out here and in the other
templates, because server-side apply takes a list without them for a different one.
*/}}
{{- define "vc-admission.hook" -}}
{{- $values := .root.Values -}}
{{- $hook := .hook -}}
{{- $override := get ($values.hooks.overrides | default dict) $hook.name | default dict -}}
- name: {{ replace "-" "." $hook.name }}.vc-admission.volcano.sh
  clientConfig:
    service:
      namespace: {{ .root.Release.Namespace | quote }}
      name: {{ include "vc-admission.name" .root | quote }}
      path: {{ $hook.path }}
      port: 443
  {{- /* A hook that is switched off only loses its rules. It keeps its CA, so it can come back in one step. */}}
  {{- if and (ne $values.hooks.stage "none") (dig "enabled" true $override) }}
  rules:
    - apiGroups: [{{ splitList "/" $hook.api | first | quote }}]
      apiVersions: [{{ splitList "/" $hook.api | last }}]
      resources: [{{ $hook.resource }}]
      operations: {{ $hook.operations | default (list "CREATE" "UPDATE") | toJson }}
      scope: "*"
  {{- end }}
  {{- with include "vc-admission.conditions" (dict "root" .root "name" $hook.name) | trim }}
  matchConditions:
    {{- . | nindent 4 }}
  {{- end }}
  {{- if not $hook.clusterScoped }}
  namespaceSelector:
    {{- include "vc-admission.namespaceSelector" (dict "root" .root "hook" $hook "override" $override) | nindent 4 }}
  {{- end }}
  {{- with $override.objectSelector }}
  objectSelector: {{ toJson . }}
  {{- end }}
  admissionReviewVersions: [v1]
  {{- if or $values.shadow (eq $values.hooks.stage "open") }}
  failurePolicy: Ignore
  {{- else }}
  failurePolicy: {{ $override.failurePolicy | default ($hook.failsOpen | default false | ternary "Ignore" "Fail") }}
  {{- end }}
  sideEffects: NoneOnDryRun
  timeoutSeconds: {{ $override.timeoutSeconds | default ($hook.failsOpen | default false | ternary 3 10) }}
{{- end }}

{{/* A hook's namespaceSelector. The values' selectors only ever narrow it, so none can undo an exemption. */}}
{{- define "vc-admission.namespaceSelector" -}}
{{- $values := .root.Values -}}
{{- $exempt := include "vc-admission.exemptNamespaces" .root | fromJsonArray -}}
{{- /* The server needs cert-manager, so cert-manager's pods must not need the server. */ -}}
{{- if and (eq .hook.resource "pods") (eq $values.certificate.source "cert-manager") -}}
{{- $exempt = append $exempt $values.certificate.certManagerNamespace | uniq -}}
{{- end -}}
matchExpressions:
  - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ toJson $exempt }}}
  {{- if eq .hook.name "mutate-pods" }}
  - {key: vc-admission.volcano.sh/pods-mutate, operator: NotIn, values: [disabled]}
  {{- end }}
  {{- range compact (list $values.hooks.namespaceSelector .override.namespaceSelector) }}
  {{- range $key, $value := .matchLabels }}
  - {key: {{ quote $key }}, operator: In, values: [{{ quote $value }}]}
  {{- end }}
  {{- range .matchExpressions }}
  - {{ toJson . }}
  {{- end }}
  {{- end }}
{{- end }}
