# Helm 4 takes a post-renderer only as a plugin. Helm 3 runs the program beside this file.
apiVersion: v1
type: postrenderer/v1
name: vc-admission-swap
version: 0.3.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: ${HELM_PLUGIN_DIR}/vc-admission-swap
