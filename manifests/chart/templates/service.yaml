apiVersion: v1
kind: Service
metadata:
  {{- include "vc-admission.metadata" (dict "root" .) | nindent 2 }}
spec:
  selector:
    {{- include "vc-admission.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: metrics}
