apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - hpa.yaml
patches:
  # Or each apply would undo the autoscaler's choice.
  - target: {kind: Deployment, name: vc-admission}
    patch: |
      - op: remove
        path: /spec/replicas
