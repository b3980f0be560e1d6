apiVersion: apps/v1
kind: Deployment
metadata:
  name: vc-admission
  namespace: volcano-system
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  # Time for every node to learn of a new replica before an old one goes.
  minReadySeconds: 5
  selector:
    matchLabels:
      app.kubernetes.io/name: vc-admission
  template:
    metadata:
      labels:
        app.kubernetes.io/name: vc-admission
    spec:
      serviceAccountName: vc-admission
      priorityClassName: system-cluster-critical
      # --shutdown-delay (5 s) and --graceful-shutdown-time (30 s), with a margin.
      terminationGracePeriodSeconds: 40
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: vc-admission
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: vc-admission
      containers:
        - name: admission
          image: vc-admission
          args:
            # Every path, hooked or not, so that a hook added later finds the running pods serving it.
            - --enabled-admission=/jobs/mutate,/jobs/validate,/podgroups/mutate,/podgroups/validate,/queues/mutate,/queues/validate,/pods/mutate,/pods/validate,/cronjobs/validate,/jobflows/validate,/hypernodes/validate,/jobtemplates/validate,/commands/validate,/deployments/validate,/statefulsets/validate,/batchjobs/validate,/batchcronjobs/validate,/pytorchjobs/validate,/tfjobs/validate,/xgboostjobs/validate,/paddlejobs/validate,/jaxjobs/validate,/trainingmpijobs/validate,/mpijobs/validate,/rayclusters/validate,/rayjobs/validate,/sparkapplications/validate
            - --tls-cert-file=/etc/vc-admission/tls/tls.crt
            - --tls-private-key-file=/etc/vc-admission/tls/tls.key
            - --port=8443
            - --healthz-address=:11251
            - --metrics-address=:8080
          ports:
            - {name: webhook, containerPort: 8443}
            - {name: probes, containerPort: 11251}
            - {name: metrics, containerPort: 8080}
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
          # No CPU limit: a throttled webhook slows every write that waits for it.
          resources:
            requests: {cpu: 250m, memory: 192Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # A subPath mount would never see a renewed certificate.
            - {name: tls, mountPath: /etc/vc-admission/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: vc-admission-tls}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: vc-admission
  namespace: volcano-system
spec:
  maxUnavailable: 1
  # A replica that can't get ready must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: vc-admission
