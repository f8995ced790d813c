"""The settings that commands share: where the state is, which servers to use, and how to learn.

Each field is both a flag and an ASPECTSTREAM_ environment variable.
"""

import ipaddress
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from ..models.discovery.options import DEFAULT_ENCODER, BuildOptions, Method
from ..models.errors import UserError
from .flags import Option

Models = Annotated[
    list[Path] | None,
    Option(metavar="DIR", help="Use this tagger instead of the bundled one for its language."),
]


Sasl = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"]
WebhookFormat = Literal["plain", "slack", "teams", "discord"]
_DEFAULTS = BuildOptions()
EncoderName = Annotated[
    str, Option(help="The sentence encoder: an ONNX folder or a sentence-transformers model.")
]


@dataclass(frozen=True, slots=True)
class Settings:
    """Where the state is stored, which taggers are used, and how other servers are reached."""

    state: Annotated[
        Path, Option(metavar="DIR", help="The folder in which everything is stored.")
    ] = Path(".aspectstream")
    database: Annotated[
        str | None,
        Option(
            metavar="URL", help="Use this PostgreSQL database instead of the state folder's SQLite."
        ),
    ] = field(default=None, repr=False)
    model: Models = None
    keep_rejected_days: Annotated[
        float,
        Option(min=0, max=36_500, help="How many days to keep dead letters and rejected rows."),
    ] = 30
    webhook: Annotated[
        str | None,
        Option(metavar="URL", help="Post each alert about live reviews to this address."),
    ] = field(default=None, repr=False)
    webhook_format: Annotated[
        WebhookFormat | None,
        Option(help="The webhook's message format. The default follows from its host."),
    ] = None
    webhook_secret: Annotated[
        str | None,
        Option(help="Sign plain webhooks with this. Prefer the variable, as flags are visible."),
    ] = field(default=None, repr=False)
    kafka: Annotated[
        str | None, Option(metavar="HOSTS", help="The Kafka brokers, as host:port,host:port.")
    ] = None
    redis: Annotated[
        str | None,
        Option(
            metavar="URL", help="Keep profiles and products' tags in this redis:// or rediss://."
        ),
    ] = field(default=None, repr=False)
    prefix: Annotated[
        str,
        Option(help="Put this before each topic and Redis key, so that shops can share servers."),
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
        int,
        Option(min=1, help="How many partitions new topics get. It limits the number of workers."),
    ] = 12
    replicas: Annotated[
        int | None,
        Option(min=1, max=32767, help="How many replicas new topics get. The default is up to 3."),
    ] = None
    kafka_tls: Annotated[bool, Option(help="Reach Kafka over TLS.")] = False
    kafka_ca: Annotated[
        Path | None,
        Option(metavar="PEM", help="Trust this certificate authority. Implies --kafka-tls."),
    ] = None
    kafka_cert: Annotated[
        Path | None,
        Option(metavar="PEM", help="The client's certificate and key. Implies --kafka-tls."),
    ] = None
    kafka_sasl: Annotated[
        Sasl, Option(help="The SASL mechanism that --kafka-user logs in with.")
    ] = "PLAIN"
    kafka_user: Annotated[str | None, Option(help="Log in to Kafka by SASL as this user.")] = None
    kafka_password: Annotated[
        str | None,
        Option(help="The password of --kafka-user. Prefer the variable, as flags are visible."),
    ] = field(default=None, repr=False)
    kafka_token_url: Annotated[
        str | None,
        Option(metavar="URL", help="The OAuth token endpoint, for OAUTHBEARER."),
    ] = field(default=None, repr=False)
    kafka_scope: Annotated[str | None, Option(help="The scope of the token, for OAUTHBEARER.")] = (
        None
    )
    kafka_extensions: Annotated[
        str | None, Option(metavar="K=V,K=V", help="The SASL extensions to send, for OAUTHBEARER.")
    ] = field(default=None, repr=False)
    schema_registry: Annotated[
        str | None,
        Option(
            metavar="URL", help="The schema registry for Avro records, as https://KEY:SECRET@HOST."
        ),
    ] = field(default=None, repr=False)

    @property
    def rejects_folder(self) -> Path:
        """Return the folder in which the rejected rows of files are saved."""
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


@dataclass(frozen=True, slots=True)
class LearningOptions:
    """The flags that say how a lexicon is learnt."""

    method: Annotated[Method, Option(help="How aspects are discovered.")] = _DEFAULTS.method
    seed: Annotated[int, Option(help="The same reviews and seed give the same lexicon.")] = 0
    max_aspects: Annotated[int, Option(help="The most aspects that a category may have.")] = (
        _DEFAULTS.max_aspects
    )
    encoder: EncoderName = DEFAULT_ENCODER
    vectors: Annotated[
        str, Option(help="The word vectors: word2vec, fasttext, encoder, or a GloVe file's path.")
    ] = _DEFAULTS.vectors
    variant: Annotated[
        Literal["unigram", "bigram", "ngram"],
        Option(help="The longest phrases that --method adm-lda uses."),
    ] = _DEFAULTS.variant
    labels: Annotated[
        Literal["topic", "head", "both"] | None, Option(help="How the topic models name a topic.")
    ] = None
    wordnet: Annotated[
        str | None, Option(metavar="DIR", help="WordNet's folder, for --method frequent-features.")
    ] = None
    spacy_pipeline: Annotated[
        str | None,
        Option(metavar="DIR", help="A spaCy pipeline to use instead of downloading one."),
    ] = None

    def for_build(self) -> BuildOptions:
        """Convert the flags to the options that aspect discovery takes."""
        return BuildOptions(**asdict(self))


@dataclass(frozen=True, slots=True)
class Schedule:
    """The flags that say when the agent retrains a lexicon."""

    retrain_hours: Annotated[
        float,
        Option(
            min=0, max=1e6, help="Retrain a category after this many hours, if it has new reviews."
        ),
    ] = 7 * 24
    retrain_after: Annotated[
        int,
        Option(
            min=1, metavar="REVIEWS", help="Retrain a category once it has this many new reviews."
        ),
    ] = 5000


def is_loopback(host: str) -> bool:
    """Tell from its spelling alone whether a host means this machine.

    No name is looked up, since whoever owns a name decides where it points.

    >>> is_loopback("::1"), is_loopback("LocalHost"), is_loopback("127.0.0.1.example.com")
    (True, True, False)
    """
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
