# Puts vc-admission into Volcano's rendered chart: the release `volcano` in `volcano-system`.
# On a live cluster apply server/ alone first, since Volcano's pods can't answer what hooks/ adds.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - server
  - hooks
