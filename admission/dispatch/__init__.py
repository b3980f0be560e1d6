"""The `dispatch` controller, which releases held Jobs as their turns come. See docs/queues.md."""
