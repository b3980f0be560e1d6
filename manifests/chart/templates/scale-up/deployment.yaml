{{- if .Values.scaleUp.enabled -}}
{{- $name := include "vc-admission.name" . -}}
{{- $metadata := include "vc-admission.metadata" (dict "root" . "suffix" "-scale-up") -}}
{{- /* The controller reads the policy only when it starts, so an edit has to replace its pod. */ -}}
{{- $annotations := dict -}}
{{- if .Values.policy }}{{ $_ := set $annotations "checksum/policy" (include "vc-admission.policy" . | sha256sum) }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- $metadata | nindent 2 }}
spec:
  replicas: {{ int .Values.scaleUp.replicas }}
  # A leader that stops leaves its placeholders to a copy that is ready, so the new one starts first.
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  # The pods have a name of their own, or the webhook's Service would send reviews to them.
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ $name }}-scale-up
  template:
    metadata:
      {{- include "vc-admission.podMetadata" (dict "root" . "app" "-scale-up" "annotations" $annotations) | nindent 6 }}
    spec:
      serviceAccountName: {{ $name }}-scale-up
      {{- with .Values.priorityClassName }}
      # Placeholders that are left while it is evicted can buy nodes that no gang needs.
      priorityClassName: {{ quote . }}
      {{- end }}
      terminationGracePeriodSeconds: 30
      {{- include "vc-admission.podSpec" . | nindent 6 }}
      containers:
        - name: scale-up
          {{- include "vc-admission.container" . | nindent 10 }}
          args:
            - scale-up
            - --placeholder-namespace={{ $name }}-placeholders
            - --max-placeholders={{ int .Values.scaleUp.maxPlaceholders }}
            - --give-up-after={{ .Values.scaleUp.giveUpAfter }}
            - --retry-after={{ .Values.scaleUp.retryAfter }}
            - --metrics-address=:8080
            {{- include "vc-admission.ruleFlags" . | nindent 12 }}
            {{- range .Values.scaleUp.extraArgs }}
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
          resources: {{ .Values.scaleUp.resources | default dict | toJson }}
          {{- if .Values.policy }}
          volumeMounts:
            - {name: policy, mountPath: /etc/vc-admission/policy, readOnly: true}
      volumes:
        - {name: policy, configMap: {name: {{ $name }}-policy}}
          {{- end }}
---
# For the ServiceMonitor, which finds it by its label.
apiVersion: v1
kind: Service
metadata:
  {{- $metadata | nindent 2 }}
spec:
  selector:
    app.kubernetes.io/name: {{ $name }}-scale-up
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
{{- end }}
