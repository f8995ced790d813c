"""Decide which of Kafka's errors are worth a retry, and word each one for the user."""

import re
import ssl

from aiokafka import errors

from ...models.errors import UnavailableError, UserError

FAILURES = (errors.KafkaError, OSError)
"""These are the errors that aiokafka raises. A `TimeoutError` is an `OSError`."""
_INVALID_RECORD = 87
# aiokafka does not mark these as retriable, as it recovers by other means than sending again.
_TRANSIENT = (
    errors.BrokerNotAvailableError,
    errors.CommitFailedError,
    errors.IllegalGenerationError,
    errors.IllegalStateError,
    errors.KafkaError,
    errors.KafkaTimeoutError,
    errors.KafkaUnavailableError,
    errors.RebalanceInProgressError,
    errors.ReplicaNotAvailableError,
    errors.UnknownError,
    errors.UnknownMemberIdError,
)
_LOGIN = (
    errors.AuthenticationFailedError,
    errors.IllegalSaslStateError,
    errors.SaslAuthenticationFailed,
    errors.UnsupportedSaslMechanismError,
)


class KafkaRefusalError(UserError):
    """We may not use a topic or a group, and only an operator can change that."""


class ForeignTopicError(KafkaRefusalError):
    """A topic that we would write to holds someone else's records."""


def is_retriable(error: BaseException) -> bool:
    """Tell whether trying again may succeed after this error."""
    if _tls_refusal(error):
        return False
    if isinstance(error, errors.KafkaError):
        return bool(error.retriable) or type(error) in _TRANSIENT
    return isinstance(error, OSError)


def check(code: int, name: str, right: str, detail: str | None = None) -> None:
    """Raise the error for a response's code, if any. The request needed `right` on `name`."""
    if code == errors.TopicAuthorizationFailedError.errno:
        raise _denied(right, "topic", name)
    if code == errors.GroupAuthorizationFailedError.errno:
        raise _denied(right, "group", name)
    if code == _INVALID_RECORD:
        raise UserError(
            f"The topic {name} refused a record as invalid, as a compacted topic does when there "
            "is no key. Check its settings, or use another --prefix or --topic."
        )
    if code:
        raise errors.for_code(code)(f"{name}: {detail}" if detail else name)


def describe(error: BaseException) -> str:
    """Describe an error in one line, even if it has no message."""
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    text = re.sub(r"NoBrokerError: |KafkaConnectionError: ", "", str(error))
    return " ".join(text.split()).rstrip(". :") or type(error).__name__


def translate(error: BaseException, hosts: str, topic: str, group: str) -> UserError:
    """Convert an error to `UnavailableError` if a retry may work, or else to `UserError`."""
    if isinstance(error, UserError):
        return error
    if isinstance(error, errors.InconsistentGroupProtocolError):
        return UserError(
            f"Another worker in group {group} counts into a different database. "
            "Give both the same --database, or another --group and --prefix."
        )
    if isinstance(error, errors.TopicAuthorizationFailedError):
        return _denied("Read", "topic", error.args[0] if error.args else topic)
    if isinstance(error, errors.GroupAuthorizationFailedError):
        return _denied("Read", "group", error.args[0] if error.args else group)
    if refusal := _tls_refusal(error):
        return UserError(
            f"TLS with Kafka at {hosts} failed: {refusal}. "
            "Check --kafka-tls, --kafka-ca and --kafka-cert."
        )
    cause = describe(error)
    if isinstance(error, _LOGIN):
        return UserError(
            f"Could not log in to Kafka at {hosts}: {cause}. "
            "Check --kafka-sasl, --kafka-user and --kafka-password."
        )
    if is_retriable(error):
        return UnavailableError(
            f"Could not use Kafka at {hosts}: {cause}. "
            "Check --kafka, its security settings and the brokers."
        )
    return UserError(
        f"Kafka at {hosts} refused a request: {cause}. "
        "Check the settings of the brokers and the topic, --partitions and --replicas."
    )


def _denied(right: str, kind: str, name: str) -> UserError:
    return KafkaRefusalError(
        f"Kafka denies us the {right} right on the {kind} {name}. Grant it with an ACL, "
        f"or choose another {'--group' if kind == 'group' else '--prefix or --topic'}."
    )


def _tls_refusal(error: BaseException) -> BaseException | None:
    """Return the TLS handshake failure behind an error, unless the connection just broke."""
    broken = (ssl.SSLEOFError, ssl.SSLSyscallError, ssl.SSLZeroReturnError)
    causes = (error, error.__cause__)
    return next(
        (it for it in causes if isinstance(it, ssl.SSLError) and not isinstance(it, broken)), None
    )
