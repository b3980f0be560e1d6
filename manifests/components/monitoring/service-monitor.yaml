# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: vc-admission
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: vc-admission
  endpoints:
  - port: metrics
    interval: 30s
