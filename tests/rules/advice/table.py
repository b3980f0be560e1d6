"""Every row of advice."""

from tests.rules.collected import collected

ROWS = collected("ROWS")
