"""Other people's topics, other databases, and a user with few rights, through the real commands."""

import json
import shutil

import pytest
from kafka_clients import create_topic, own_settings, topics
from rig import review, until, write_lines
from servers import AclKafka

from aspectstream.models.errors import UserError
from aspectstream.streams.kafka.broker import Outgoing
from aspectstream.streams.kafka.topics import OUTPUTS, Topic

pytestmark = pytest.mark.cluster


@pytest.fixture
def one_review(tmp_path):
    return write_lines(tmp_path / "one.jsonl", [review("r1")])


def everything_on(rig):
    """Each topic under the prefix, with its settings and its records."""
    hosts, prefix = rig.settings.kafka, rig.settings.prefix
    return {
        name: (own_settings(hosts, name), [r.value for r in rig.records(name.removeprefix(prefix))])
        for name in topics(hosts, prefix)
    }


def test_no_command_touches_another_teams_topics(rig, one_review):
    for topic in (Topic.REVIEWS, Topic.ALERTS):
        create_topic(rig.settings.kafka, rig.broker.name(topic))
        rig.produce([{"pull_request": n} for n in range(30)], topic=topic)
    before = everything_on(rig)

    for command in ("run", "send"):
        with pytest.raises(UserError, match="--prefix") as refusal:
            rig.run(command, one_review)
        assert "migrate" not in str(refusal.value)
    for role in [rig.start(name) for name in ("worker", "serve")]:
        assert rig.broker.name(Topic.ALERTS) in (said := role.refusal()) and "--prefix" in said
    assert rig.export("aspects") == []
    assert everything_on(rig) == before and len(before) == 2


def test_the_earlier_releases_topics_are_told_to_migrate(rig, one_review):
    rig.broker.create(OUTPUTS)
    rig.broker.send(Topic.TAGGED, [Outgoing("r1@0.1767225600000.7.0.0.1.1.0", b"{}")])
    with pytest.raises(UserError, match=r"aspectstream\smigrate.*--prefix"):
        rig.run("run", one_review)


def test_reading_creates_nothing(rig, make_rig, one_review):
    with pytest.raises(UserError, match="no state"):
        rig.export("aspects")
    make_rig(kafka=None, redis=None).run("run", one_review)
    assert len(rig.exports()["reviews"]) == 1
    rig.run("dead", "list")
    rig.run("backup", rig.folder / "backup")

    assert everything_on(rig) == {}
    assert rig.redis.keys(f"*{rig.settings.prefix}*") == []


def test_the_input_topic_and_the_group_can_be_named(make_rig, cluster_settings, one_review):
    hosts, prefix = cluster_settings.kafka, cluster_settings.prefix
    create_topic(hosts, name := f"shop-{prefix}events", 2)
    rig = make_rig(topic=name, group=f"readers-{prefix}")
    rig.produce([{"event": "no review"}])
    rig.run("send", one_review)
    rig.start()
    rig.settle()

    assert list(rig.reviews()) == ["r1"]
    assert rig.broker.group(Topic.REVIEWS) == f"readers-{prefix}" and rig.lag() == 0
    assert make_rig(topic=name).broker.committed(Topic.REVIEWS) == {}
    assert own_settings(hosts, name) == {} and f"{prefix}reviews" not in topics(hosts)


def test_workers_with_different_folders_are_told(make_rig):
    first, second, copied = (make_rig(database=None, redis=None) for _ in range(3))
    worker = first.start().ready()
    first.run("backup", copied.folder / "backup")
    shutil.move(copied.folder / "backup", copied.settings.state)
    for intruder in (second.start(), copied.start()):
        assert "counts into a different database" in intruder.refusal()
    first.produce([review(f"r{n}") for n in range(30)])
    first.settle()
    worker.stop()

    assert first.stored() == 30
    # It claimed the topics while they were empty, and now has the group to itself.
    assert "--database or --state" in second.start().refusal()
    first.check_outputs()


@pytest.fixture
def shop(acl_kafka, make_rig, cluster_settings):
    """Makes a rig that logs in as a user with these rights."""

    def with_rights(*rights, groups=("Read",)):
        acl_kafka.grant(prefix := f"{len(rights)}{cluster_settings.prefix}", rights, groups)
        login = {"kafka_user": "shop", "kafka_password": AclKafka.PASSWORD}
        return make_rig(kafka=acl_kafka.guarded, prefix=prefix, redis=None, **login)

    return with_rights


def test_a_worker_needs_only_four_rights(shop, one_review):
    rig = shop(*AclKafka.RIGHTS)
    worker = rig.start()
    rig.run("send", one_review)
    rig.settle()

    assert json.loads(until(lambda: rig.latest(Topic.TAGGED), "the review")["r1"])["mentions"]
    worker.stop()


def test_a_missing_right_ends_a_worker_with_its_name(shop, make_rig, one_review):
    make_rig(kafka=None, redis=None).run("run", one_review)
    workers = {
        "Create right on the topic": shop("Read", "Write").start(),
        "Write right on the topic": shop("Read", "Describe", "Create").start(),
        "Read right on the group": shop(*AclKafka.RIGHTS, groups=()).start(),
    }
    for missing, worker in workers.items():
        assert missing in worker.refusal()
