# Right outcome: refused, with 24h as the way out. Go has no unit for days.
apiVersion: flow.volcano.sh/v1alpha1
kind: JobTemplate
metadata:
  name: daily
spec:
  policies:
  - {event: PodPending, action: AbortJob, timeout: 1d}
  tasks:
  - name: worker
    replicas: 1
    template:
      spec:
        restartPolicy: Never
        containers:
        - name: main
          image: registry.example/app:1
          resources: {limits: {cpu: "1"}}
