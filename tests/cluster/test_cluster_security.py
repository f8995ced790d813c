"""TLS and passwords, against servers that insist on them."""

import pytest
from rig import SECRET, Role, Site, until, write_lines
from servers import Redis, free_port, fresh_prefix, running

from aspectstream.models.errors import UserError
from aspectstream.streams.settings import Settings

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def guarded_redis(tmp_path_factory, certificate):
    port = free_port()
    options = ["--port", "0", "--tls-port", str(port), "--requirepass", SECRET]
    options += ["--tls-cert-file", certificate.with_key, "--tls-key-file", certificate.with_key]
    options += ["--tls-auth-clients", "no"]
    with running(Redis, tmp_path_factory.mktemp("guarded-redis"), options=options):
        yield f"rediss://:{SECRET}@127.0.0.1:{port}/0?ssl_ca_certs={certificate.authority}"


@pytest.fixture
def flags(own_kafka, guarded_redis, certificate):
    return {
        "--kafka": own_kafka.guarded,
        "--kafka-ca": str(certificate.authority),
        "--kafka-cert": str(certificate.with_key),
        "--kafka-user": "shop",
        "--kafka-password": SECRET,
        "--redis": guarded_redis,
        "--prefix": fresh_prefix(),
        "--partitions": "1",
    }


def words(flags):
    return [word for pair in flags.items() if pair[1] for word in pair]


def test_a_review_gets_through_and_no_secret_is_logged(flags, tmp_path):
    producer = Site(tmp_path, words(flags | {"--kafka-sasl": "SCRAM-SHA-512"}))
    producer.run("send", write_lines(tmp_path / "one.jsonl", [{"text": "Good sound."}]))
    worker = Role(["worker", *producer.flags[:2], *words(flags)], tmp_path / "worker.log")
    try:
        [row] = until(lambda: worker.ready() and producer.export("reviews"), "the review")
        assert "Could not use" not in worker.log.read_text()
        worker.stop()
    finally:
        worker.kill()

    assert row["text"] == "Good sound."
    assert SECRET not in worker.log.read_text()


@pytest.mark.parametrize(
    ("flag", "spoil", "cause"),
    [
        ("--kafka-password", lambda right: right + "x", "Authentication failed"),
        ("--kafka-ca", lambda right: None, "certificate verify failed"),
        ("--redis", lambda right: right.replace(SECRET, SECRET + "x"), "invalid username-password"),
        ("--redis", lambda right: right.partition("?")[0], "certificate verify failed"),
        ("--redis", lambda right: right.replace(SECRET, SECRET + "/x"), "percent-encoded"),
    ],
)
def test_a_mistake_ends_in_one_line_that_holds_no_secret(
    installed_command, flags, flag, spoil, cause, tmp_path
):
    file = write_lines(tmp_path / "one.jsonl", [{"text": "Good sound."}])
    Site(tmp_path).run("run", file)
    reaching = ["rebuild"] if flag == "--redis" else ["send", file]
    spoilt = words(flags | {flag: spoil(flags[flag]), "--state": tmp_path / "state"})
    done = installed_command(*reaching, *spoilt, status=2)
    [line] = done.stderr.splitlines()
    assert cause in line and SECRET not in line


def test_settings_show_no_secret():
    settings = Settings(redis=f"redis://:{SECRET}@x", kafka_user="shop", kafka_password=SECRET)
    assert SECRET not in repr(settings)
    with pytest.raises(UserError) as refusal:
        Settings(kafka=f"kafka://shop:{SECRET}@127.0.0.1:9092")
    assert SECRET not in str(refusal.value)
