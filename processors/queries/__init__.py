"""Questions answered from the database. The command line, HTTP and Python all ask these."""

DRIVERS_SAMPLE = 25_000
"""How many of a corpus's latest reviews its drivers are fitted on, by every way of asking."""
