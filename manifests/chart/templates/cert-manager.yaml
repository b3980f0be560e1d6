{{- if eq .Values.certificate.source "cert-manager" }}
{{- $name := include "vc-admission.name" . }}
{{- if not .Values.certificate.issuerRef }}
---
# A self-signed leaf would change the trust root at each renewal, so a long-lived CA signs it.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "vc-admission.metadata" (dict "root" . "suffix" "-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "vc-admission.metadata" (dict "root" . "suffix" "-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $name }} CA
  secretName: {{ $name }}-ca
  duration: 87600h0m0s
  # Longer than a leaf's whole life, so that no leaf outlives its CA.
  renewBefore: 8760h0m0s
  # With the same key, a renewed CA still vouches for the leaf that pods are serving.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "vc-admission.metadata" (dict "root" . "suffix" "-ca") | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-ca
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "vc-admission.metadata" (dict "root" .) | nindent 2 }}
spec:
  {{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
  {{- if .Values.certificate.issuerRef }}
  {{- /* Some issuers demand a common name, which has to be one of the DNS names and fit in 64 bytes. */}}
  {{- $commonName := le (len $host) 64 | ternary $host $name }}
  commonName: {{ $commonName }}
  dnsNames: {{ list $host $commonName | uniq | toJson }}
  {{- else }}
  dnsNames: [{{ $host }}]
  {{- end }}
  secretName: {{ include "vc-admission.secretName" . }}
  duration: 2160h0m0s
  renewBefore: 720h0m0s
  usages: [digital signature, server auth]
  # The API server never resumes a TLS session, so each connection costs a signature.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ .Values.certificate.issuerRef | default (dict "kind" "Issuer" "name" (print $name "-ca")) | toJson }}
{{- end }}
