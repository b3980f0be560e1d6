# The controller that gets gangs their nodes from the cluster's autoscaler. See docs/scale-up.md.
# It needs Kubernetes 1.30 or newer, and two namespaces, so don't put it under an overlay's `namespace:`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - placeholders.yaml
  - rbac.yaml
  - deployment.yaml
