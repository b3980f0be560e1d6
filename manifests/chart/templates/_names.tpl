{{/*
The name of the release's objects. It starts with a letter and has no dot, as a Service's must, and leaves
room for a suffix. Where it had to be changed for that, a hash keeps two releases apart.
*/}}
{{- define "vc-admission.name" -}}
{{- $name := .Release.Name -}}
{{- if not (hasPrefix "vc-admission" $name) }}{{ $name = print "vc-admission-" $name }}{{ end -}}
{{- if or (contains "." $name) (gt (len $name) 48) -}}
{{- $name = printf "%s-%s" ($name | replace "." "-" | trunc 39) (sha256sum .Release.Name | trunc 8) -}}
{{- end -}}
{{- .Values.fullnameOverride | default $name -}}
{{- end }}

{{/*
An object's name, namespace and labels. Takes `root`, and optionally a `suffix` for the name, another
`namespace`, `clusterScoped`, and further `labels`.
*/}}
{{- define "vc-admission.metadata" -}}
{{- $root := .root -}}
{{- $name := include "vc-admission.name" $root -}}
name: {{ print $name (.suffix | default "") | quote }}
{{- if not .clusterScoped }}
namespace: {{ .namespace | default $root.Release.Namespace | quote }}
{{- end }}
labels:
  {{- $chart := printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" | trunc 63 | trimAll "-_." }}
  {{- $ours := dict
    "app.kubernetes.io/name" $name
    "app.kubernetes.io/instance" $root.Release.Name
    "app.kubernetes.io/managed-by" $root.Release.Service
    "helm.sh/chart" $chart }}
  {{- merge $ours (.labels | default dict) | toYaml | nindent 2 }}
{{- end }}

{{/*
The label that selects the server's pods. It is the kustomize base's, because a Deployment's selector can't
change when Helm takes the Deployment over.
*/}}
{{- define "vc-admission.selector" -}}
app.kubernetes.io/name: {{ include "vc-admission.name" . | quote }}
{{- end }}

{{/*
The Secret with the serving certificate. Each source has its own: `vc-admission certs` would keep a valid
certificate of cert-manager's, which nobody would renew.
*/}}
{{- define "vc-admission.secretName" -}}
{{- $name := include "vc-admission.name" . -}}
{{- $names := dict
  "cert-manager" (print $name "-tls")
  "generated" (print $name "-generated-tls")
  "secret" .Values.certificate.secretName -}}
{{- get $names .Values.certificate.source -}}
{{- end }}

{{/*
The namespaces that no hook covers, as a JSON list. Ours is one, so the server's pods can always start, unless
it is `default`, where people submit work.
*/}}
{{- define "vc-admission.exemptNamespaces" -}}
{{- $always := concat (without (list .Release.Namespace) "default") (list .Values.volcanoNamespace "kube-system") -}}
{{- concat $always (.Values.hooks.exemptNamespaces | default list) | uniq | toJson -}}
{{- end }}
