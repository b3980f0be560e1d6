# Has the API server call us only for requests that need a review. See docs/narrowing.md.
# With Volcano up to 1.11, or a policy that needs every pod, list only components/narrow/updates.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - updates
  - pods
