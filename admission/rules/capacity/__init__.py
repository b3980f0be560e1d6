"""Rules that say at submit time when work has no room to run, or no right to."""
