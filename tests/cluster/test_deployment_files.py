"""What can be checked of deploy/ with no container engine."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from aspectstream.streams.cli import app

pytestmark = pytest.mark.cluster

DEPLOY = Path(__file__).parents[2] / "deploy"
MANIFESTS = [
    manifest
    for file in sorted((DEPLOY / "kubernetes").glob("*.yaml"))
    for manifest in yaml.safe_load_all(file.read_text())
]
COMMANDS = app.commands


def call(program, *words, **variables):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run(
        [program, *map(str, words)], capture_output=True, text=True, env=os.environ | variables
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_understood(words, variables):
    """Every flag is one of that command's, and every variable is one of some command's."""
    role, *flags = words
    COMMANDS[role].make_context(role, flags)
    known = {option.envvar for each in COMMANDS.values() for option in each.params}
    assert set(variables) <= known


def test_the_compose_file():
    secrets = (
        "POSTGRES_PASSWORD",
        "REDIS_PASSWORD",
        "GRAFANA_PASSWORD",
        "ASPECTSTREAM_TOKEN",
        "ASPECTSTREAM_READ_TOKEN",
    )
    words = ("--file", DEPLOY / "compose.yaml", "config", "--format", "json")
    services = json.loads(call("docker-compose", *words, **dict.fromkeys(secrets, "x")))["services"]

    for role in ("worker", "retrainer", "api"):
        assert_understood(services[role]["command"], services[role]["environment"])
        assert "@postgres:" in services[role]["environment"]["ASPECTSTREAM_DATABASE"]
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        mounts = [each for each in service.get("volumes", []) if each["type"] == "bind"]
        assert all(Path(each["source"]).exists() for each in mounts)


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda each: each["metadata"]["name"])
def test_a_manifest_fits_the_kubernetes_schema(manifest):
    kubernetes_validate.validate(manifest, "1.33", strict=True)


def test_the_manifests_run_every_role():
    [settings] = [each["data"] for each in MANIFESTS if each["kind"] == "ConfigMap"]
    pods = [each["spec"]["template"]["spec"] for each in MANIFESTS if each["kind"] == "Deployment"]
    commands = [pod["containers"][0]["args"] for pod in pods]

    assert {words[0] for words in commands} == {"worker", "retrainer", "serve"}
    for words in commands:
        assert_understood(words, settings)
    for pod in pods:
        assert [each["name"] for each in pod["containers"][0]["env"]] == ["ASPECTSTREAM_DATABASE"]


def test_the_prometheus_configuration_and_alert_rules():
    call("promtool", "check", "config", "--syntax-only", DEPLOY / "prometheus" / "prometheus.yml")
    call("promtool", "check", "rules", DEPLOY / "prometheus" / "alerts.yml")
    call("promtool", "test", "rules", DEPLOY / "prometheus" / "alerts.test.yml")
