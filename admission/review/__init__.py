"""One AdmissionReview from bytes to bytes: the wire format, the handler, its caches, and Events."""
