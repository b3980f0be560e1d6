{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "vc-admission.metadata" (dict "root" .) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "vc-admission.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    # No selector can name the API server or the kubelet. If you know their addresses, add an ipBlock.
    - ports:
        - {port: {{ int .Values.ports.webhook }}, protocol: TCP}
        - {port: {{ int .Values.ports.probes }}, protocol: TCP}
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ quote .Values.networkPolicy.metricsNamespace }}
      ports:
        - {port: {{ int .Values.ports.metrics }}, protocol: TCP}
  egress:
    - ports:
        {{- range .Values.networkPolicy.apiServerPorts }}
        - {port: {{ int . }}, protocol: TCP}
        {{- end }}
    # Some managed clusters give pods the API server's address as a host name.
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
{{- end }}
