# Right outcome: each edit is refused with a way out, and the Job goes on running.
# Set-up: once the Job runs, try each on a fresh copy:
#   kubectl delete queue borrowed
#   kubectl patch vcjob running --type=json -p '[{"op":"replace","path":"/spec/tasks/0/replicas","value":6}]'
#   kubectl patch vcjob running --type=merge -p '{"spec":{"priorityClassName":"urgnet"}}'
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata:
  name: borrowed
spec: {}
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: cpus
spec:
  hard: {limits.cpu: "4"}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: running
spec:
  queue: borrowed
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
