# Right outcome: both steps of the JobFlow run.
# Set-up: while flow-first runs, lower the cap to 1 and keep another Job in the queue. Then let flow-first finish.
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata:
  name: capped
  annotations: {vc-admission/max-jobs: "2"}
spec: {}
---
apiVersion: flow.volcano.sh/v1alpha1
kind: JobTemplate
metadata:
  name: first
spec:
  queue: capped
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
---
apiVersion: flow.volcano.sh/v1alpha1
kind: JobTemplate
metadata:
  name: second
spec:
  queue: capped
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
---
apiVersion: flow.volcano.sh/v1alpha1
kind: JobFlow
metadata:
  name: flow
spec:
  jobRetainPolicy: retain
  flows:
  - name: first
  - name: second
    dependsOn: {targets: [first]}
