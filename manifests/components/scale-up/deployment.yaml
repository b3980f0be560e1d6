# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vc-admission-scale-up
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: vc-admission-scale-up
  template:
    metadata:
      labels:
        app.kubernetes.io/name: vc-admission-scale-up
    spec:
      serviceAccountName: vc-admission-scale-up
      priorityClassName: system-cluster-critical
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        kubernetes.io/os: linux
      containers:
      - name: scale-up
        image: vc-admission
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        args:
        - scale-up
        - --placeholder-namespace=vc-admission-placeholders
        - --max-placeholders=2000
        - --give-up-after=15m
        - --retry-after=5m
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
  name: vc-admission-scale-up
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  selector:
    app.kubernetes.io/name: vc-admission-scale-up
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
