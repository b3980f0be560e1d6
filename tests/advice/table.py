"""Every row of advice."""

from tests.advice import job_rows, other_rows, queue_rows, template_rows

ROWS = [*job_rows.ROWS, *queue_rows.ROWS, *other_rows.ROWS, *template_rows.ROWS]
