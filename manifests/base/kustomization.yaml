# There is no Namespace here: `kubectl delete -k` would take Volcano with it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - rbac.yaml
  - explain-role.yaml
  - flow-control.yaml
  - certificates.yaml
  - deployment.yaml
  - service.yaml
  - webhooks.yaml
labels:
  - pairs:
      app.kubernetes.io/name: vc-admission
