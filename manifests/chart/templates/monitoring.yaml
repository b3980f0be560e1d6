{{- if .Values.monitoring.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "vc-admission.metadata" (dict "root" . "labels" .Values.monitoring.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "vc-admission.selector" . | nindent 6 }}
  endpoints:
    - {port: metrics, interval: 30s}
---
{{- $alerts := (.Files.Get "files/alerts.yaml" | fromYaml).spec }}
{{- /* An alert that has no series to take its namespace from spells the label out. */}}
{{- range $alerts.groups }}
{{- range .rules }}
{{- if .labels.namespace }}{{ $_ := set .labels "namespace" $.Release.Namespace }}{{ end }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "vc-admission.metadata" (dict "root" . "labels" .Values.monitoring.labels) | nindent 2 }}
spec:
  {{- toYaml $alerts | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "vc-admission.metadata" (dict "root" . "suffix" "-dashboard" "labels" .Values.dashboard.labels) | nindent 2 }}
data:
  vc-admission.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
