"""Held work: whose turn it is, and the writes that release it. docs/queues.md describes the behaviour.

The dispatcher acts on the line that `turns` works out, and `explain` and the views show the same line.
"""
