{{/* "true" if the values need /pods/mutate, and else "". */}}
{{- define "vc-admission.mutatesPods" -}}
{{- $asked := dig "mutate-pods" "enabled" false (.Values.hooks.overrides | default dict) -}}
{{- if or .Values.resourceGroups .Values.queueAllocationGate $asked }}true{{ end -}}
{{- end }}

{{/* A hook's full name. Takes `hook`, an entry of files/hooks.yaml, and `isTwin`. */}}
{{- define "vc-admission.hookName" -}}
{{ if .isTwin }}own.{{ end }}{{ replace "-" "." .hook.name }}.vc-admission.volcano.sh
{{- end }}

{{/* "true" if a hook is to fail closed, and else "". Takes `root` and `hook`. */}}
{{- define "vc-admission.failsClosed" -}}
{{- $values := .root.Values -}}
{{- $policy := dig .hook.name "failurePolicy" (.hook.failsOpen | default false | ternary "Ignore" "Fail") ($values.hooks.overrides | default dict) -}}
{{- if and (eq $policy "Fail") (not $values.shadow) (has $values.hooks.stage (list "closed" "none")) }}true{{ end -}}
{{- end }}

{{/*
"true" if this is an install into a real cluster, or its hooks have never been answered, and else "". The
hooks then start failing open, and the server closes them once a review has reached it. So a failed install
blocks nobody. Without a cluster, as under `helm template` and Argo CD, `lookup` finds nothing at all.
*/}}
{{- define "vc-admission.startsOpen" -}}
{{- $all := lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "" -}}
{{- $startsOpen := and $all (eq .Values.hooks.stage "closed") (not .Values.shadow) -}}
{{- range $all.items -}}
{{- $isOurs := eq .metadata.name (include "vc-admission.name" $) -}}
{{- if and $isOurs (not (hasKey (.metadata.annotations | default dict) "vc-admission/close-once-answered")) -}}
{{- $startsOpen = false -}}
{{- end -}}
{{- end -}}
{{- if $startsOpen }}true{{ end -}}
{{- end }}

{{/*
One hook, as an item of `webhooks`. Takes `root`, `hook`, `isOn`, `startsOpen` and `isTwin`.

It has no caBundle. The server fills that in, and Helm, Argo CD and Flux leave alone a field that they never
set. Defaults inside an atomic list, such as `scope`, are spelt out here and in the other templates, because
server-side apply takes a list without them for a different one.
*/}}
{{- define "vc-admission.hook" -}}
{{- $values := .root.Values -}}
{{- $hook := .hook -}}
{{- $override := get ($values.hooks.overrides | default dict) $hook.name | default dict -}}
- name: {{ include "vc-admission.hookName" . }}
  clientConfig:
    service:
      namespace: {{ .root.Release.Namespace | quote }}
      name: {{ include "vc-admission.name" .root | quote }}
      path: {{ $hook.path }}
      port: 443
  {{- /* A hook that is switched off only loses its rules. It keeps its CA, so it can come back in one step. */}}
  {{- if and .isOn (ne $values.hooks.stage "none") }}
  rules:
    - apiGroups: [{{ splitList "/" $hook.api | first | quote }}]
      apiVersions: [{{ splitList "/" $hook.api | last }}]
      resources: [{{ $hook.resource }}]
      operations: {{ $hook.operations | default (list "CREATE" "UPDATE") | toJson }}
      scope: "*"
  {{- end }}
  {{- $conditions := include "vc-admission.conditions" (dict "root" .root "name" $hook.name) | trim }}
  {{- if or $conditions $hook.twin }}
  matchConditions:
    {{- if $hook.twin }}
    - name: {{ .isTwin | ternary "volcanos-own" "not-volcanos-own" }}
      expression: >-
        {{- $writes := include "vc-admission.twinsWrites" (dict "root" .root "twin" $hook.twin) }}
        {{- .isTwin | ternary $writes (printf "!(%s)" $writes) | nindent 8 }}
    {{- end }}
    {{- with $conditions }}{{ . | nindent 4 }}{{ end }}
  {{- end }}
  {{- /* The API server tries a hook's selector on every write, even if the hook has no rules. */}}
  {{- if and .isOn (not $hook.clusterScoped) }}
  namespaceSelector:
    {{- include "vc-admission.namespaceSelector" (dict "root" .root "hook" $hook "override" $override) | nindent 4 }}
  {{- end }}
  {{- with $override.objectSelector }}
  objectSelector: {{ toJson . }}
  {{- end }}
  admissionReviewVersions: [v1]
  failurePolicy: {{ if and (include "vc-admission.failsClosed" .) (not (or .isTwin .startsOpen)) }}Fail{{ else }}Ignore{{ end }}
  sideEffects: NoneOnDryRun
  {{- $waitsLess := or .isTwin (eq $values.hooks.stage "beside-volcano") }}
  timeoutSeconds: {{ $override.timeoutSeconds | default ($hook.failsOpen | default false | ternary 3 ($waitsLess | ternary 5 10)) }}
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
