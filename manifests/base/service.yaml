# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: v1
kind: Service
metadata:
  name: vc-admission
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  selector:
    app.kubernetes.io/name: vc-admission
  ports:
  - name: webhook
    port: 443
    targetPort: webhook
  - name: metrics
    port: 8080
    targetPort: metrics
