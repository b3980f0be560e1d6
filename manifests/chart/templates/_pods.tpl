{{/* What the pods of the chart have in common. */}}

{{/*
A pod's labels and annotations. Takes `root`, and optionally further `annotations`, and `app`, a suffix for
the label that selects the pod.
*/}}
{{- define "vc-admission.podMetadata" -}}
{{- $values := .root.Values -}}
{{- $labels := dict "app.kubernetes.io/name" (print (include "vc-admission.name" .root) (.app | default "")) -}}
{{- $annotations := .annotations | default dict -}}
{{- if $values.outsideServiceMesh -}}
{{- $_ := set $labels "sidecar.istio.io/inject" "false" -}}
{{- $_ = set $labels "istio.io/dataplane-mode" "none" -}}
{{- $_ = set $annotations "linkerd.io/inject" "disabled" -}}
{{- end -}}
labels:
  {{- merge $labels ($values.podLabels | default dict) | toYaml | nindent 2 }}
{{- with merge $annotations ($values.podAnnotations | default dict) }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* The fields of a pod's spec that say where and as whom it runs, and how its image is pulled. */}}
{{- define "vc-admission.podSpec" -}}
securityContext: {{ .Values.podSecurityContext | default dict | toJson }}
{{- range $field := list "nodeSelector" "tolerations" "imagePullSecrets" }}
{{- with get $.Values $field }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{/* A container's image and security context. */}}
{{- define "vc-admission.container" -}}
{{- $image := .Values.image -}}
{{- $reference := printf "%s:%s" $image.repository ($image.tag | default .Chart.AppVersion) -}}
image: {{ list $reference $image.digest | compact | join "@" | quote }}
{{- with $image.pullPolicy }}
imagePullPolicy: {{ . }}
{{- end }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
