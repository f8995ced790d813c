"""POST each live alert to the shop's URL, at least once. The URL may hold a secret."""

import hmac
import logging
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Self
from urllib.parse import urlsplit

import httpx
from msgspec.json import encode

from ...models.errors import UserError
from ...processors import times
from ...processors.alerts import deliveries
from ...processors.alerts.deliveries import Reply
from ...processors.alerts.records import Alert
from ...processors.database.engine import Database
from ..settings import Settings, WebhookFormat
from .chat_messages import discord_message, slack_message, teams_message

_TIMEOUT_SECONDS = 5
_DOMAINS: dict[str, WebhookFormat] = {
    "hooks.slack.com": "slack",
    "hooks.slack-gov.com": "slack",
    "logic.azure.com": "teams",
    "api.powerplatform.com": "teams",
    "webhook.office.com": "teams",
    "discord.com": "discord",
    "discordapp.com": "discord",
}
_CHAT_MESSAGES = {"slack": slack_message, "teams": teams_message, "discord": discord_message}
_SECRET_PREFIX = "whsec_"
log = logging.getLogger(__name__)
# At INFO it logs every request's URL.
logging.getLogger("httpx").setLevel(logging.WARNING)


@dataclass(frozen=True, slots=True)
class Webhook:
    """The URL that alerts are posted to, with their format and the key that signs them."""

    url: str = field(repr=False)
    format: WebhookFormat
    key: bytes | None = field(repr=False)

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        """Read the webhook from the settings, if they name one. A faulty setting is refused."""
        if not settings.webhook:
            return None
        host = f".{_host_of(settings.webhook)}"
        known = (each for domain, each in _DOMAINS.items() if host.endswith(f".{domain}"))
        key = _key_of(settings.webhook_secret) if settings.webhook_secret else None
        return cls(settings.webhook, settings.webhook_format or next(known, "plain"), key)

    def post(self, alert: Alert) -> Reply:
        """Make one attempt to deliver an alert."""
        body = encode(alert if self.format == "plain" else _CHAT_MESSAGES[self.format](alert))
        headers = {"Content-Type": "application/json", "Idempotency-Key": alert.id}
        if self.key and self.format == "plain":
            headers |= signature_headers(self.key, alert.id, times.now() // times.SECOND, body)
        wait = 0
        try:
            # Streamed, so that the reply's body is never read.
            with httpx.stream(
                "POST", self.url, content=body, headers=headers, timeout=_TIMEOUT_SECONDS
            ) as reply:
                if reply.is_success:
                    return Reply(accepted=True)
                cause = f"status {reply.status_code}"
                wait = _parse_retry_after(reply.headers.get("Retry-After", ""))
        except httpx.HTTPError as error:
            cause = type(error).__name__
        log.warning(
            "The webhook did not take alert %s (%s). It will be tried again.", alert.id, cause
        )
        return Reply(accepted=False, retry_after=wait)


def send_alerts(database: Database, webhook: Webhook | None) -> int:
    """Send the alerts that are due, and say how many were accepted. Call it every few seconds.

    With no webhook it only clears away those that are too old to send.
    """
    expired = deliveries.expire(database, times.now())
    if webhook is None:
        return 0
    for alert_id in expired:
        log.error("Gave up sending alert %s after a day. `alerts` still lists it.", alert_id)
    return deliveries.deliver(database, webhook.post)


def signature_headers(key: bytes, message_id: str, seconds: int, body: bytes) -> dict[str, str]:
    """Sign a body by the Standard Webhooks scheme, which has verifiers in most languages."""
    digest = hmac.digest(key, f"{message_id}.{seconds}.".encode() + body, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(seconds),
        "webhook-signature": f"v1,{b64encode(digest).decode()}",
    }


def _host_of(url: str) -> str:
    with suppress(ValueError, httpx.InvalidURL):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.port != 0 and (host := httpx.URL(url).host):
            return host.rstrip(".")
    raise UserError("The webhook is not a URL. Give one that starts with https:// or http://.")


def _key_of(secret: str) -> bytes:
    """Return the signing key in a secret: base64 after `whsec_`, or otherwise the text itself."""
    if not secret.startswith(_SECRET_PREFIX):
        return secret.encode(errors="surrogateescape")
    with suppress(ValueError):
        if key := b64decode(secret.removeprefix(_SECRET_PREFIX), validate=True):
            return key
    raise UserError(
        f"--webhook-secret starts with {_SECRET_PREFIX}, but the rest is not base64. "
        "Make that part with `openssl rand -base64 32`."
    )


def _parse_retry_after(retry_after: str) -> int:
    """Read a Retry-After header, which holds seconds or a date, as microseconds from now."""
    with suppress(ValueError, OverflowError):
        return round(float(retry_after) * times.SECOND)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(retry_after)
        return times.to_micros(moment.replace(tzinfo=moment.tzinfo or UTC)) - times.now()
    return 0
