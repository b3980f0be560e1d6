# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vc-admission-dispatch
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: vc-admission-dispatch
  template:
    metadata:
      labels:
        app.kubernetes.io/name: vc-admission-dispatch
    spec:
      serviceAccountName: vc-admission-dispatch
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: vc-admission-dispatch
      containers:
      - name: dispatch
        image: vc-admission
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        args:
        - dispatch
        - --lease-namespace=volcano-system
        - --metrics-address=:8080
        ports:
        - name: metrics
          containerPort: 8080
        readinessProbe:
          httpGet:
            port: metrics
            path: /readyz
          periodSeconds: 5
          timeoutSeconds: 5
          failureThreshold: 3
        livenessProbe:
          httpGet:
            port: metrics
            path: /healthz
          periodSeconds: 10
          timeoutSeconds: 10
          failureThreshold: 6
        resources:
          limits:
            memory: 1Gi
          requests:
            cpu: 100m
            memory: 192Mi
---
apiVersion: v1
kind: Service
metadata:
  name: vc-admission-dispatch
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  selector:
    app.kubernetes.io/name: vc-admission-dispatch
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
