apiVersion: v1
kind: Service
metadata:
  name: vc-admission
  namespace: volcano-system
spec:
  selector:
    app.kubernetes.io/name: vc-admission
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: metrics}
