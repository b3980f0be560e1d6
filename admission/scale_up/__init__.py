"""The `scale-up` controller, which shows waiting gangs to the cluster's autoscaler as placeholder pods.

`view` turns the caches into gangs, `decision` says which placeholders should exist, `writer` makes the
difference, and `controller` runs the three. docs/scale-up.md describes the behaviour.
"""
