"""Where state lives and which models tag. Each field is a flag and an ASPECTSTREAM_ variable."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from ..models.errors import UserError
from .flags import Option

Models = Annotated[
    list[Path] | None,
    Option(metavar="DIR", help="A tagger of your own, in place of ours for its language."),
]


Sasl = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"]
WebhookFormat = Literal["plain", "slack", "teams", "discord"]


@dataclass(frozen=True, slots=True)
class Settings:
    state: Annotated[Path, Option(metavar="DIR", help="The state folder.")] = Path(".aspectstream")
    database: Annotated[
        str | None,
        Option(metavar="URL", help="PostgreSQL, in place of the state folder's SQLite file."),
    ] = field(default=None, repr=False)
    model: Models = None
    keep_rejected_days: Annotated[
        float, Option(min=0, max=36_500, help="How long dead letters and rejected rows are kept.")
    ] = 30
    webhook: Annotated[
        str | None, Option(metavar="URL", help="Each alert on live reviews is posted here.")
    ] = field(default=None, repr=False)
    webhook_format: Annotated[
        WebhookFormat | None, Option(help="What the webhook takes. By default its host decides.")
    ] = None
    webhook_secret: Annotated[
        str | None,
        Option(help="Signs plain webhooks. Prefer the variable: others can see a command line."),
    ] = field(default=None, repr=False)
    kafka: Annotated[
        str | None, Option(metavar="HOSTS", help="Kafka's brokers: host:port,host:port.")
    ] = None
    redis: Annotated[
        str | None,
        Option(metavar="URL", help="Serves profiles and products' tags: redis://… or rediss://…."),
    ] = field(default=None, repr=False)
    prefix: Annotated[
        str, Option(help="Goes before each topic and Redis key, so that shops can share servers.")
    ] = ""
    topic: Annotated[
        str | None,
        Option(metavar="NAME", help="The input topic's full name, in place of PREFIXreviews."),
    ] = None
    group: Annotated[
        str | None,
        Option(metavar="NAME", help="The workers' consumer group, in place of aspectstream.TOPIC."),
    ] = None
    partitions: Annotated[
        int, Option(min=1, help="For new topics: the most workers that can share the load.")
    ] = 12
    replicas: Annotated[
        int | None,
        Option(min=1, max=32767, help="For new topics: by default 3, or all of fewer brokers."),
    ] = None
    kafka_tls: Annotated[bool, Option(help="Reach Kafka over TLS.")] = False
    kafka_ca: Annotated[
        Path | None, Option(metavar="PEM", help="Trust this authority. Implies --kafka-tls.")
    ] = None
    kafka_cert: Annotated[
        Path | None, Option(metavar="PEM", help="Our certificate and key. Implies --kafka-tls.")
    ] = None
    kafka_sasl: Annotated[Sasl, Option(help="How --kafka-user logs in.")] = "PLAIN"
    kafka_user: Annotated[str | None, Option(help="Log in to Kafka by SASL.")] = None
    kafka_password: Annotated[
        str | None, Option(help="Prefer the variable: other users can see a command line.")
    ] = field(default=None, repr=False)
    kafka_token_url: Annotated[
        str | None,
        Option(metavar="URL", help="For OAUTHBEARER: where the user and password get a token."),
    ] = field(default=None, repr=False)
    kafka_scope: Annotated[str | None, Option(help="For OAUTHBEARER: the token's scope.")] = None
    kafka_extensions: Annotated[
        str | None, Option(metavar="K=V,K=V", help="For OAUTHBEARER: SASL extensions.")
    ] = field(default=None, repr=False)
    schema_registry: Annotated[
        str | None,
        Option(metavar="URL", help="Where the schemas of Avro records are: https://KEY:SECRET@…."),
    ] = field(default=None, repr=False)

    @property
    def rejects_folder(self) -> Path:
        return self.state / "rejected"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9._-]{0,200}", self.prefix):
            raise UserError(
                f"--prefix {self.prefix!r} cannot begin a topic's name. "
                "Use letters, digits, dots, dashes and underscores."
            )
        if bool(self.kafka_user) != bool(self.kafka_password):
            raise UserError("Give both --kafka-user and --kafka-password, or neither.")
        if self.topic and not re.fullmatch(r"(?!\.\.?$)[A-Za-z0-9._-]{1,249}", self.topic):
            raise UserError(
                f"--topic {self.topic!r} is not a topic's name. "
                "Use up to 249 letters, digits, dots, dashes and underscores."
            )
        if self.group and not (self.group.isprintable() and len(self.group) <= 240):
            raise UserError("--group takes a name of up to 240 printable characters.")
        oauth = self.kafka_sasl == "OAUTHBEARER"
        needed = (self.kafka_token_url, self.kafka_user)
        given = self.kafka_token_url or self.kafka_scope or self.kafka_extensions
        if (oauth or given) and not (oauth and all(needed)):
            raise UserError(
                "OAuth needs all of --kafka-sasl OAUTHBEARER, --kafka-token-url, and the client's "
                "id and secret as --kafka-user and --kafka-password."
            )
        pair = r" *[A-Za-z]+=[ -+\--~]+"
        if self.kafka_extensions and not re.fullmatch(f"{pair}(,{pair})*", self.kafka_extensions):
            raise UserError("--kafka-extensions takes name=value, or several with commas between.")
        host = r"\s*([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?\s*"
        if self.kafka and not re.fullmatch(f"{host}(,{host})*", self.kafka):
            raise UserError("--kafka takes host:port, or several with commas between them.")
        if any(int(port) > 65535 for port in re.findall(r":(\d+)\s*(?:,|$)", self.kafka or "")):
            raise UserError("--kafka has a port above 65535.")
