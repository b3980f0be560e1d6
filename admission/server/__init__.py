"""The webhook: its endpoints and their limits, the review from bytes to bytes, and the caches behind it."""
