# Skips the updates that the server would admit unchanged, such as a label or a finalizer.
# It holds for every version of Volcano and every policy.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# A merge by name would reorder the hooks, and so break an overlay's own patches by index.
patches:
  - target: {kind: MutatingWebhookConfiguration, name: vc-admission}
    path: mutating.yaml
  - target: {kind: ValidatingWebhookConfiguration, name: vc-admission}
    path: validating.yaml
