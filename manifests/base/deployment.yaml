# Generated from the Helm chart by `make docs`. The chart's templates give the reasons.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vc-admission
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  minReadySeconds: 5
  selector:
    matchLabels:
      app.kubernetes.io/name: vc-admission
  template:
    metadata:
      labels:
        app.kubernetes.io/name: vc-admission
    spec:
      serviceAccountName: vc-admission
      priorityClassName: system-cluster-critical
      terminationGracePeriodSeconds: 40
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
        matchLabelKeys:
        - pod-template-hash
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: vc-admission
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys:
        - pod-template-hash
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: vc-admission
      containers:
      - name: admission
        image: vc-admission
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        args:
        - --enabled-admission=/jobs/mutate,/jobs/validate,/podgroups/mutate,/podgroups/validate,/queues/mutate,/queues/validate,/pods/mutate,/pods/validate,/cronjobs/validate,/jobflows/validate,/hypernodes/validate,/jobtemplates/validate,/commands/validate,/jobflows/mutate,/cronjobs/mutate,/deployments/validate,/statefulsets/validate,/batchjobs/validate,/batchcronjobs/validate,/pytorchjobs/validate,/tfjobs/validate,/xgboostjobs/validate,/paddlejobs/validate,/jaxjobs/validate,/trainingmpijobs/validate,/mpijobs/validate,/rayclusters/validate,/rayjobs/validate,/sparkapplications/validate
        - --tls-cert-file=/etc/vc-admission/tls/tls.crt
        - --tls-private-key-file=/etc/vc-admission/tls/tls.key
        - --port=8443
        - --healthz-address=:11251
        - --metrics-address=:8080
        ports:
        - name: webhook
          containerPort: 8443
        - name: probes
          containerPort: 11251
        - name: metrics
          containerPort: 8080
        readinessProbe:
          httpGet:
            scheme: HTTPS
            port: probes
            path: /readyz
          periodSeconds: 5
          timeoutSeconds: 5
          failureThreshold: 3
        livenessProbe:
          httpGet:
            scheme: HTTPS
            port: probes
            path: /healthz
          periodSeconds: 10
          timeoutSeconds: 10
          failureThreshold: 6
        resources:
          limits:
            memory: 1Gi
          requests:
            cpu: 250m
            memory: 192Mi
        volumeMounts:
        - name: tls
          mountPath: /etc/vc-admission/tls
          readOnly: true
      volumes:
      - name: tls
        secret:
          secretName: vc-admission-tls
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: vc-admission
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: vc-admission
