"""Files that people write, read within limits and with messages that name the cause of a fault."""
