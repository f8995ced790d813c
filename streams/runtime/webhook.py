"""POST each live alert to the shop's URL, at least once. The URL may hold a secret."""

import logging
from functools import partial
from urllib.parse import urlsplit

import httpx

from ...models.errors import UserError
from ...processors import times
from ...processors.alerts import deliveries
from ...processors.database.engine import Database

_TIMEOUT_SECONDS = 5
_log = logging.getLogger(__name__)
# At INFO it logs every request's URL.
logging.getLogger("httpx").setLevel(logging.WARNING)


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.port != 0 and httpx.URL(url).host
    except (ValueError, httpx.InvalidURL):
        usable = False
    if not usable:
        raise UserError("The webhook is not a URL. Give one that starts with https:// or http://.")


def send_alerts(database: Database, url: str | None) -> int:
    """Send those that are due, and say how many were accepted. Call it every few seconds.

    With no URL it only clears away those that are too old to send.
    """
    expired = deliveries.expire(database, times.now())
    if url is None:
        return 0
    for alert_id in expired:
        _log.error("Gave up sending alert %s after a day. `export alerts` still has it.", alert_id)
    return deliveries.deliver(database, partial(_post, url))


def _post(url: str, alert_id: str, alert: bytes) -> bool:
    headers = {"Content-Type": "application/json", "Idempotency-Key": alert_id}
    try:
        # Streamed, so that the reply's body is never read.
        with httpx.stream(
            "POST", url, content=alert, headers=headers, timeout=_TIMEOUT_SECONDS
        ) as reply:
            if reply.is_success:
                return True
            cause = f"status {reply.status_code}"
    except httpx.HTTPError as error:
        cause = type(error).__name__
    _log.warning("The webhook did not take alert %s (%s). It will be tried again.", alert_id, cause)
    return False
