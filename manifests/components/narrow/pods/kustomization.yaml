# Skips the pods that the default rules of Volcano 1.12 and later can't refuse.
# Leave it out where pod-group-exists is on or pod-queue-open is enforced.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: vc-admission}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --pod-hook-narrowed
  - target: {kind: ValidatingWebhookConfiguration, name: vc-admission}
    path: validating.yaml
