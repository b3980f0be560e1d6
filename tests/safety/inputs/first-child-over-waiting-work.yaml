# Right outcome: the last Queue is refused, with the way out: move or delete the work in its parent first.
# Set-up: the capacity plugin with enableHierarchy. Apply one by one; the Job stays Pending.
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata:
  name: research
spec: {parent: root, capability: {cpu: 500m}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: waiting
spec:
  queue: research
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
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata:
  name: vision
spec: {parent: research}
