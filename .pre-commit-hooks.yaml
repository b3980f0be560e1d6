- id: vc-admission-check
  name: vc-admission check
  description: Give Volcano manifests the verdicts of the admission webhook
  entry: vc-admission check --allow-empty
  language: python
  files: \.(ya?ml|json)$
  # Helm templates are not YAML until they are rendered, and these editors' JSON has comments.
  exclude: (^|/)(templates/|\.vscode/|\.devcontainer/|tsconfig[^/]*\.json$)
  # One process, so that Jobs are seen together with their Queues.
  require_serial: true
