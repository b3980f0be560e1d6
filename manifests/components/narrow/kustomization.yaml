# Has the API server call us only for requests that need a review, and for no pod. See docs/compatibility.md.
# With Volcano up to 1.11, or a policy that needs every pod, list only components/narrow/updates.
# To have the pods with a disruption budget or a queue of their own reviewed, list narrow/updates and narrow/pods.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - updates
  - pods
patches:
  - target: {kind: ValidatingWebhookConfiguration, name: vc-admission}
    path: no-pods.yaml
