apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: vc-admission-chart
  namespace: volcano-system
spec:
  maxUnavailable: 1
  # A replica that can't get ready must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app: volcano-admission
