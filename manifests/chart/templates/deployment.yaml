{{- include "vc-admission.checkValues" . -}}
{{- $name := include "vc-admission.name" . -}}
{{- $ports := .Values.ports -}}
{{- $fewest := .Values.autoscaling.enabled | ternary .Values.autoscaling.minReplicas .Values.replicas | int -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "vc-admission.metadata" (dict "root" .) | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicas }}
  {{- end }}
  strategy:
    {{- if and .Values.hostNetwork (gt $fewest 1) }}
    # An old pod holds its node's ports, and there may be no spare node for one more.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  # Time for every node to learn of a new replica before an old one goes.
  minReadySeconds: 5
  selector:
    matchLabels:
      {{- include "vc-admission.selector" . | nindent 6 }}
  template:
    metadata:
      {{- include "vc-admission.podMetadata" (dict "root" .) | nindent 6 }}
    spec:
      serviceAccountName: {{ quote $name }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      # --shutdown-delay (5 s) and --graceful-shutdown-time (30 s), with a margin.
      terminationGracePeriodSeconds: 40
      {{- include "vc-admission.podSpec" . | nindent 6 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      topologySpreadConstraints:
        {{- range .Values.topologySpreadConstraints }}
        {{- $ourPods := dict "matchLabels" (include "vc-admission.selector" $ | fromYaml) }}
        - {{ set (deepCopy .) "labelSelector" (.labelSelector | default $ourPods) | toJson }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "vc-admission.selector" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: admission
          {{- include "vc-admission.container" . | nindent 10 }}
          args:
            # Every path, hooked or not, so that a hook added later finds the running pods serving it.
            - --enabled-admission=/jobs/mutate,/jobs/validate,/podgroups/mutate,/podgroups/validate,/queues/mutate,/queues/validate,/pods/mutate,/pods/validate,/cronjobs/validate,/jobflows/validate,/hypernodes/validate,/jobtemplates/validate,/commands/validate,/jobflows/mutate,/cronjobs/mutate,/deployments/validate,/statefulsets/validate,/batchjobs/validate,/batchcronjobs/validate,/pytorchjobs/validate,/tfjobs/validate,/xgboostjobs/validate,/paddlejobs/validate,/jaxjobs/validate,/trainingmpijobs/validate,/mpijobs/validate,/rayclusters/validate,/rayjobs/validate,/sparkapplications/validate
            - --tls-cert-file=/etc/vc-admission/tls/tls.crt
            - --tls-private-key-file=/etc/vc-admission/tls/tls.key
            - --port={{ int $ports.webhook }}
            - --healthz-address=:{{ int $ports.probes }}
            - --metrics-address=:{{ int $ports.metrics }}
            {{- include "vc-admission.ruleFlags" . | nindent 12 }}
            - --ca-cert-file=/etc/vc-admission/tls/ca.crt
            - --webhook-configuration={{ $name }}
            {{- if .Values.clientCA }}
            - --client-ca-file=/etc/vc-admission/client-ca/ca.crt
            {{- end }}
            {{- if .Values.showAllNames }}
            - --show-all-names
            {{- end }}
            {{- if include "vc-admission.mutatesPods" . }}
            - --admission-conf=/etc/vc-admission/conf/admission.conf
            {{- end }}
            {{- if include "vc-admission.podHookNarrowed" . }}
            - --pod-hook-narrowed
            {{- end }}
            {{- if not .Values.stampSubmitter }}
            - --stamp-submitter=false
            {{- end }}
            {{- if .Values.dispatch.enabled }}
            - --dispatcher=system:serviceaccount:{{ .Release.Namespace }}:{{ $name }}-dispatch
            {{- end }}
            {{- if .Values.shadow }}
            - --shadow
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: webhook, containerPort: {{ int $ports.webhook }}}
            - {name: probes, containerPort: {{ int $ports.probes }}}
            - {name: metrics, containerPort: {{ int $ports.metrics }}}
          # Patient, because taking a busy replica away only makes the others busier.
          readinessProbe:
            httpGet: {scheme: HTTPS, port: probes, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          livenessProbe:
            httpGet: {scheme: HTTPS, port: probes, path: /healthz}
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{ .Values.resources | default dict | toJson }}
          # A subPath mount would never see a renewed certificate or an edited file.
          volumeMounts:
            - {name: tls, mountPath: /etc/vc-admission/tls, readOnly: true}
            {{- if .Values.clientCA }}
            - {name: client-ca, mountPath: /etc/vc-admission/client-ca, readOnly: true}
            {{- end }}
            {{- if include "vc-admission.mutatesPods" . }}
            - {name: conf, mountPath: /etc/vc-admission/conf, readOnly: true}
            {{- end }}
            {{- if .Values.policy }}
            - {name: policy, mountPath: /etc/vc-admission/policy, readOnly: true}
            {{- end }}
      volumes:
        - name: tls
          secret: {secretName: {{ include "vc-admission.secretName" . | quote }}}
        {{- if .Values.clientCA }}
        - {name: client-ca, configMap: {name: {{ $name }}-client-ca}}
        {{- end }}
        {{- if include "vc-admission.mutatesPods" . }}
        - {name: conf, configMap: {name: {{ quote $name }}}}
        {{- end }}
        {{- if .Values.policy }}
        - {name: policy, configMap: {name: {{ $name }}-policy}}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "vc-admission.metadata" (dict "root" .) | nindent 2 }}
spec:
  maxUnavailable: 1
  # A replica that can't get ready must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "vc-admission.selector" . | nindent 6 }}
