"""Connection settings for every Kafka client: addresses, TLS, SASL and OAuth tokens."""

import asyncio
import ssl
import threading
import time
from collections.abc import Iterable
from typing import Any

import httpx
from aiokafka.abc import AbstractTokenProvider
from aiokafka.conn import AIOKafkaConnection, OAuthAuthenticator, collect_hosts
from aiokafka.errors import AuthenticationFailedError, KafkaConnectionError

from ...models.errors import UserError
from ..settings import Settings, is_loopback

REQUEST_SECONDS = 20
Address = tuple[str, int]


class _Secret(str):
    def __repr__(self) -> str:
        return "'***'"


def client_options(settings: Settings) -> dict[str, Any]:
    """Return the keyword arguments that connect any of aiokafka's clients to the brokers."""
    tls = settings.kafka_tls or settings.kafka_ca or settings.kafka_cert
    protocols = ("SASL_PLAINTEXT", "SASL_SSL") if settings.kafka_user else ("PLAINTEXT", "SSL")
    options = {
        "bootstrap_servers": [host.strip() for host in (settings.kafka or "").split(",")],
        "client_id": "aspectstream",
        "request_timeout_ms": REQUEST_SECONDS * 1000,
        "security_protocol": protocols[bool(tls)],
        "ssl_context": _tls_context(settings) if tls else None,
        "sasl_mechanism": settings.kafka_sasl,
        "sasl_plain_username": settings.kafka_user,
        "sasl_plain_password": settings.kafka_password and _Secret(settings.kafka_password),
        "sasl_oauth_token_provider": TokenProvider(settings) if settings.kafka_token_url else None,
    }
    refuse_cleartext(options, bootstrap_addresses(options))
    return options


def bootstrap_addresses(options: dict[str, Any]) -> list[Address]:
    """Return the host and port of each broker that --kafka names."""
    return [(host, port) for host, port, _ in collect_hosts(options["bootstrap_servers"])]


def refuse_cleartext(options: dict[str, Any], brokers: Iterable[Address]) -> None:
    """Raise an error if logging in to one of these brokers would expose a password or token."""
    mechanism = options["sasl_mechanism"]
    if options["security_protocol"] == "SASL_PLAINTEXT" and not mechanism.startswith("SCRAM"):
        for host, _ in brokers:
            if not is_loopback(host):
                raise UserError(
                    f"SASL {mechanism} without TLS would show our credentials to the network on "
                    f"the way to the broker {host}. Add --kafka-tls."
                )


class Connection(AIOKafkaConnection):  # type: ignore[misc]
    """A connection to one broker that, unlike aiokafka's, reports a refused OAuth token."""

    def authenticator_oauth(self) -> OAuthAuthenticator:
        return _OAuthAuthenticator(sasl_oauth_token_provider=self._sasl_oauth_token_provider)


class _OAuthAuthenticator(OAuthAuthenticator):  # type: ignore[misc]
    async def step(self, payload: bytes | None) -> Any:
        # A broker refuses a token with a challenge, and fails the login once that is answered.
        return (b"\x01", True) if payload else await super().step(payload)


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    """A source of OAuth tokens by the client credentials grant, each reused until near expiry."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._url = _token_url(settings.kafka_token_url or "")
        self._trusted = ssl.create_default_context()
        if settings.kafka_ca:
            self._trusted.load_verify_locations(settings.kafka_ca)
        self._token, self._renew_at = "", 0.0
        # Clients on several event loops share one provider.
        self._lock = threading.Lock()

    async def token(self) -> str:
        return await asyncio.to_thread(self._current_token)

    def extensions(self) -> dict[str, str]:
        pairs = (self._settings.kafka_extensions or "").split(",")
        return dict(pair.strip().split("=", 1) for pair in pairs if pair)

    def _current_token(self) -> str:
        with self._lock:
            if (now := time.time()) >= self._renew_at:
                self._token, seconds = self._fetch()
                self._renew_at = now + 0.8 * seconds
            return self._token

    def _fetch(self) -> tuple[str, float]:
        # These are Kafka's errors because aiokafka's background tasks survive no others.
        settings, where = self._settings, f"--kafka-token-url at {self._url.host}"
        scope = {"scope": settings.kafka_scope} if settings.kafka_scope else {}
        try:
            response = httpx.post(
                self._url,
                data={"grant_type": "client_credentials", **scope},
                auth=(settings.kafka_user or "", settings.kafka_password or ""),
                timeout=REQUEST_SECONDS / 2,
                verify=self._trusted,
                # A proxy would see the secret in a plain request.
                trust_env=self._url.scheme == "https",
            )
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise AuthenticationFailedError(f"{where} is not trusted: {error}") from None
            raise KafkaConnectionError(f"{where} is out of reach: {error!r}") from None
        answered = f"{where} answered {response.status_code} with no token"
        if response.is_server_error or response.status_code in (408, 429):
            raise KafkaConnectionError(answered)
        try:
            grant = response.json()
            return str(grant["access_token"]), float(grant.get("expires_in", 60))
        except (ValueError, KeyError, TypeError):
            raise AuthenticationFailedError(answered) from None


def _token_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    safe = url.scheme == "https" or (url.scheme == "http" and is_loopback(url.host))
    if not safe or not url.host or url.userinfo:
        raise UserError(
            "--kafka-token-url must be an https:// address with no password in it. "
            "Plain http:// is allowed on loopback only."
        )
    return url


def _tls_context(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca)
        if settings.kafka_cert:
            context.load_cert_chain(settings.kafka_cert)
    except OSError as error:
        raise UserError(f"Could not read --kafka-ca or --kafka-cert as PEM: {error}.") from error
    return context
