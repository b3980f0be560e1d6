"""The error with which a command ends when it can't do what it was asked."""


class UsageError(Exception):
    """An error in how the command was called. The message is the one line that the user sees."""
