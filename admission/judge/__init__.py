"""The catalog of rules, the policy that chooses their modes, and the judging of whole objects."""
