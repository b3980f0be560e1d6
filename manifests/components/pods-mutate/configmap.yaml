# Its name is fixed, not generated, because the server reloads the file and needs no restart.
apiVersion: v1
kind: ConfigMap
metadata:
  name: vc-admission
  namespace: volcano-system
  labels:
    app.kubernetes.io/name: vc-admission
data:
  # The format is that of Volcano's volcano-admission.conf. For example:
  #   resourceGroups:
  #     - resourceGroup: training
  #       object: {key: namespace, value: [research]}
  #       schedulerName: volcano
  #       labels: {pool: accelerators}
  admission.conf: |
    resourceGroups: []
