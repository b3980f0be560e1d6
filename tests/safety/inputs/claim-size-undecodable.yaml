# Right outcome: refused, naming the field. Stored, it makes every list of Jobs fail in Volcano's controller.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: undecodable
spec:
  volumes:
  - mountPath: /data
    volumeClaim:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: "1e1.5"}}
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
