# The settings of one cluster. docs/other-installs.md has the order of steps that fails no request.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
images:
  - name: vc-admission
    newName: vc-admission  # where you pushed the image
    newTag: 0.3.0
# The server tells Volcano's minor release from the CRDs. To name a release yourself:
#patches:
#  - target: {kind: Deployment, name: "vc-admission|vc-admission-scale-up|vc-admission-dispatch"}
#    patch: |
#      - op: add
#        path: /spec/template/spec/containers/0/args/-
#        value: --volcano-version=1.15
components:
#  - components/policy
#  - components/pods-mutate
#  - components/hpa
#  - components/network-policy
#  - components/dispatch
#  - components/scale-up
#  - components/monitoring
#  - components/dashboard
#  - components/shadow  # last, so that it covers the hooks that the others add
