apiVersion: apps/v1
kind: Deployment
metadata:
  name: volcano-admission
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  # Time for every node to learn of a new replica before an old one goes.
  minReadySeconds: 5
  template:
    spec:
      # --shutdown-delay (5 s) and --graceful-shutdown-time (30 s), with a margin.
      terminationGracePeriodSeconds: 40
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
              app: volcano-admission
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app: volcano-admission
      containers:
        - name: admission
          image: vc-admission
          ports:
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
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {add: null, drop: [ALL]}
