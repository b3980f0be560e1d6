"""Parsers for text that Volcano reads with Go libraries, written to agree with those libraries."""
