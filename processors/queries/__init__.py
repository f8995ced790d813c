"""The queries that the command line, the HTTP routes and the Python functions all share.

Most take a `selection.Selection`, which is the user's filter as SQL, and count with `totals`. The
defaults here are apart from their queries so that a command's help can show them without slow
imports.
"""

from typing import Literal

AlertStatus = Literal["open", "acknowledged", "recovered", "lapsed"]
DRIVERS_SAMPLE = 25_000
"""How many of a corpus's latest reviews its drivers are fitted on, by every way of asking."""
PROBLEMS_SAMPLE = 50_000
"""How many of a corpus's latest reviews its problems and strengths are found in."""
PROBLEMS_SHOWN = 10
HITS_SHOWN, MOST_HITS = 20, 1000
COMPLAINTS_SAMPLE = 1000
"""About how many complaints are grouped into problems when two sides are compared."""
FIELDS = "product, category, month, quarter, stars, region, or a field of extra."
"""What reviews can be grouped and compared by."""
