"""A Job as a person would write it."""

JOB = """\
# Nightly training run
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: train
  annotations:
    owner: "Zoë Müller"
    started: 2024-01-15
spec:
  queue: research
  tasks:
    - name: worker
      replicas: 2
      minAvailable: 2
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: busybox:1.36
"""
BAD_JOB = JOB.replace("minAvailable: 2", "minAvailable: 5").replace("queue: research", "minAvailable: 1")
