# Right outcome: either the Job is refused, or it runs. It is never admitted and then terminated.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: budgeted
  annotations: {volcano.sh/jdb-max-unavailable: "0"}
spec:
  tasks:
  - name: worker
    replicas: 2
    template:
      spec:
        restartPolicy: Never
        containers:
        - name: main
          image: registry.example/app:1
          resources: {limits: {cpu: "1"}}
