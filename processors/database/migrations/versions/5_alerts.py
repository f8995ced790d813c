"""Format 5: an alert lists all its complaints, which are looked up by the alert's id.

Stored alerts and detectors stay as they are, since each field that they gain has a default.
"""

from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    op.create_index("alert_reviews_by_alert", "alert_reviews", ["alert_id"])
    # More words are counted as new terms now. No lexicon has the version zero, so a term's earlier
    # uses will be looked up before it raises an alert, as they are after a change of lexicon.
    op.execute("UPDATE detector_trials SET first_lexicon_version = 0 WHERE grain = 'corpus'")
