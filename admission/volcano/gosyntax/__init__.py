"""Text that Volcano reads with Go libraries, read the same way."""
