"""How every Kafka client reaches the brokers, and logs in."""

import ssl
from typing import Any

from ...models.errors import UserError
from ..settings import Settings

REQUEST_SECONDS = 20


def client_options(settings: Settings) -> dict[str, Any]:
    tls = settings.kafka_tls or settings.kafka_ca or settings.kafka_cert
    protocols = ("SASL_PLAINTEXT", "SASL_SSL") if settings.kafka_user else ("PLAINTEXT", "SSL")
    return {
        "bootstrap_servers": [host.strip() for host in (settings.kafka or "").split(",")],
        "client_id": "aspectstream",
        "request_timeout_ms": REQUEST_SECONDS * 1000,
        "security_protocol": protocols[bool(tls)],
        "ssl_context": _tls_context(settings) if tls else None,
        "sasl_mechanism": settings.kafka_sasl,
        "sasl_plain_username": settings.kafka_user,
        "sasl_plain_password": settings.kafka_password,
    }


def _tls_context(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca)
        if settings.kafka_cert:
            context.load_cert_chain(settings.kafka_cert)
    except OSError as error:
        raise UserError(f"Could not read --kafka-ca or --kafka-cert as PEM: {error}.") from error
    return context
