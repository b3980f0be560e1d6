# Makes kustomize's `namespace:` also change the label `namespace` of an alert that spells it out.
namespace:
  - kind: PrometheusRule
    path: spec/groups/rules/labels/namespace
