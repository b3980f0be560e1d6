- id: vc-admission-check
  name: vc-admission check
  description: Give Volcano manifests the verdicts of the admission webhook
  entry: vc-admission check --allow-empty --git
  language: python
  files: \.(ya?ml|json)$
  # Helm templates are not YAML until they are rendered, and these editors' JSON has comments.
  exclude: (^|/)(templates/|\.vscode/|\.devcontainer/|tsconfig[^/]*\.json$)
  # As few processes as can be, so that new work counts against its queue together.
  require_serial: true
