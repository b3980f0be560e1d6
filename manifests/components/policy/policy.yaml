# Before you apply an edit, see what it would refuse: vc-admission audit --policy policy.yaml
version: 1
rules:
#  fits-queue: warn
overrides:
#  - namespaces: ["team-*"]
#    rules: {fits-queue: enforce}
