"""Format an alert as the message that Slack, Microsoft Teams or Discord takes from a webhook.

Anyone can write a review, and each of these services makes pings and links out of plain text. So
every line is defanged in the same way, whatever the service's own switches promise.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple

from ...models.quoting import tidy
from ...processors.alerts.records import Alert

_LONGEST_TITLE = 150
"""Slack refuses a longer header. All the lines together stay within Discord's 2,000 characters."""
_LONGEST_NAME, _LONGEST_MESSAGE, _LONGEST_QUOTE, _QUOTES = 120, 600, 300, 3
_LOOK_ALIKES = str.maketrans("<>@&[]{}\\", "‹›＠＆()()/")
_ADDRESS_SEPARATOR = re.compile(
    r"(?<=\w)\.(?=[^\W\d])|(?<=[A-Za-z]):(?=\S)|(?<=\d)\.(?=\d+\.\d+\.\d)"
)
_DISCORD_MARKDOWN = re.compile(r"[*_~|`#]")
_SUPPRESS_EMBEDS = 1 << 2


class _Lines(NamedTuple):
    title: str
    message: str
    quotes: list[str]
    footer: str


def defanged(text: str) -> str:
    """Rewrite a text so that it reads the same, but can be neither a mention nor a link.

    >>> defanged("<!here> @everyone [Win](https://spam.example) 3.5 stars")
    '‹!here› ＠everyone (Win)(https[:]//spam[.]example) 3.5 stars'
    """
    visible = "".join(each for each in tidy(text) if unicodedata.category(each) != "Cf")
    return _ADDRESS_SEPARATOR.sub(r"[\g<0>]", visible.translate(_LOOK_ALIKES))


def slack_message(alert: Alert) -> dict[str, Any]:
    """Make Block Kit blocks, with the `text` that a notification shows."""

    def plain(text: str) -> dict[str, Any]:
        return {"type": "plain_text", "text": text, "emoji": False}

    title, message, quotes, footer = _lines(alert)
    return {
        "text": f"{title}. {message}",
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": [
            {"type": "header", "text": plain(title)},
            *({"type": "section", "text": plain(each)} for each in (message, *quotes)),
            {"type": "context", "elements": [plain(footer)]},
        ],
    }


def teams_message(alert: Alert) -> dict[str, Any]:
    """Make a message with one Adaptive Card, which is what a Teams workflow posts."""

    def block(text: str, **style: object) -> dict[str, Any]:
        return {"type": "TextBlock", "text": text, "wrap": True, **style}

    title, message, quotes, footer = _lines(alert)
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [
            block(title, size="Medium", weight="Bolder"),
            *map(block, (message, *quotes)),
            block(footer, size="Small", isSubtle=True),
        ],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment]}


def discord_message(alert: Alert) -> dict[str, Any]:
    """Make a message in Discord's Markdown that may mention nobody and embed nothing."""
    title, message, quotes, footer = _lines(alert, lambda at: _DISCORD_MARKDOWN.sub(r"\\\g<0>", at))
    return {
        "content": "\n".join([f"**{title}**", message, *(f"> {each}" for each in quotes), footer]),
        "allowed_mentions": {"parse": []},
        "flags": _SUPPRESS_EMBEDS,
    }


def _lines(alert: Alert, escape: Callable[[str], str] = str) -> _Lines:
    def line(text: str, limit: int) -> str:
        return _shortened(escape(defanged(text)), limit)

    if alert.product_name:
        # The name leads the message, and must leave room for the figures.
        alert = alert.changed(product_name=_shortened(alert.product_name, _LONGEST_NAME))
    return _Lines(
        line(alert.title, _LONGEST_TITLE),
        line(alert.message, _LONGEST_MESSAGE),
        [f"“{line(each.sentence, _LONGEST_QUOTE)}”" for each in alert.evidence[-_QUOTES:]],
        f"When it is handled: aspectstream alerts ack {alert.id}",
    )


def _shortened(text: str, limit: int) -> str:
    """Cut a text to a limit in UTF-16 units, of which an emoji takes two."""
    units = text.encode("utf-16-le")
    if len(units) <= 2 * limit:
        return text
    return units[: 2 * (limit - 1)].decode("utf-16-le", "ignore") + "…"
