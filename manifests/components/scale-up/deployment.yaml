apiVersion: apps/v1
kind: Deployment
metadata:
  name: vc-admission-scale-up
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  replicas: 1
  # A copy that stops withdraws every placeholder, so the next one starts after it.
  strategy: {type: Recreate}
  # The pods have a name of their own, or the webhook's Service would send reviews to them.
  selector:
    matchLabels:
      app.kubernetes.io/name: vc-admission-scale-up
  template:
    metadata:
      labels:
        app.kubernetes.io/name: vc-admission-scale-up
    spec:
      serviceAccountName: vc-admission-scale-up
      # Placeholders that are left while it is evicted can buy nodes that no gang needs.
      priorityClassName: system-cluster-critical
      terminationGracePeriodSeconds: 30
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: scale-up
          image: vc-admission
          # It also takes the server's rule flags, such as --volcano-version and --root-capacity.
          args:
            - scale-up
            - --placeholder-namespace=vc-admission-placeholders
            - --max-placeholders=2000
            - --give-up-after=15m
            - --retry-after=5m
            - --metrics-address=:8080
          ports:
            - {name: metrics, containerPort: 8080}
          readinessProbe:
            httpGet: {port: metrics, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          livenessProbe:
            httpGet: {port: metrics, path: /healthz}
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          # No CPU limit: a placeholder that is withdrawn late can buy a node.
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
# For the monitoring component, whose ServiceMonitor finds it by its label.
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
    - {name: metrics, port: 8080, targetPort: metrics}
