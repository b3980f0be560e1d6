apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: vc-admission
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: vc-admission}
  minReplicas: 2
  maxReplicas: 6
  metrics:
    # A replica is one event loop, so it is full at one core, whatever it requests.
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 500m}
  behavior:
    scaleDown:
      policies:
        - {type: Pods, value: 1, periodSeconds: 120}
