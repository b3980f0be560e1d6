apiVersion: batch/v1
kind: Job
metadata:
  name: volcano-admission-init
spec:
  template:
    spec:
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: main
          image: vc-admission
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {add: null, drop: [ALL]}
