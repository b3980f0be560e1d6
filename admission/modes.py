"""What is done with a rule's findings."""

from enum import StrEnum


class Mode(StrEnum):
    OFF = "off"
    WARN = "warn"
    ENFORCE = "enforce"
