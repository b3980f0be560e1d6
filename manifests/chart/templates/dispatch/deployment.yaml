{{- if .Values.dispatch.enabled -}}
{{- $name := include "vc-admission.name" . -}}
{{- $metadata := include "vc-admission.metadata" (dict "root" . "suffix" "-dispatch") -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- $metadata | nindent 2 }}
spec:
  replicas: {{ int .Values.dispatch.replicas }}
  # The pods have a name of their own, or the webhook's Service would send reviews to them.
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ $name }}-dispatch
  template:
    metadata:
      {{- include "vc-admission.podMetadata" (dict "root" . "app" "-dispatch") | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}-dispatch
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- include "vc-admission.podSpec" . | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: {{ $name }}-dispatch
      containers:
        - name: dispatch
          {{- include "vc-admission.container" . | nindent 10 }}
          args:
            - dispatch
            - --lease-namespace={{ .Release.Namespace }}
            - --metrics-address=:8080
            {{- with include "vc-admission.dispatchFlags" . | trim }}{{ . | nindent 12 }}{{ end }}
            {{- range .Values.dispatch.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
          readinessProbe:
            httpGet: {port: metrics, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          livenessProbe:
            httpGet: {port: metrics, path: /healthz}
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{ .Values.dispatch.resources | default dict | toJson }}
---
# For the ServiceMonitor, which finds it by its label.
apiVersion: v1
kind: Service
metadata:
  {{- $metadata | nindent 2 }}
spec:
  selector:
    app.kubernetes.io/name: {{ $name }}-dispatch
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
{{- end }}
