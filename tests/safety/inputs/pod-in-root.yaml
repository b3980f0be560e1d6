# Right outcome: no PodGroup is stored in root, `explain` says why, and other work is still scheduled.
# Set-up: the capacity plugin with enableHierarchy.
apiVersion: v1
kind: Pod
metadata:
  name: stray
  annotations: {scheduling.volcano.sh/queue-name: root}
spec:
  schedulerName: volcano
  containers:
  - {name: main, image: registry.example/app:1}
