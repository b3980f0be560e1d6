# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: vc-admission
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: vc-admission
  minReplicas: 2
  maxReplicas: 6
  metrics:
  - type: Resource
    resource:
      name: cpu
      target:
        type: AverageValue
        averageValue: 500m
  behavior:
    scaleDown:
      policies:
      - type: Pods
        value: 1
        periodSeconds: 120
