import csv

import pyarrow.parquet
from shop import publish, record, stream


def test_the_demos_defect_raises_its_alert_once(command, demo_reviews, downloaded_encoder):
    command("run", demo_reviews)
    alerts = command("export", "alerts").rows
    [planted] = [each for each in alerts if each["aspect"] == "battery"]
    assert (planted["kind"], planted["product_id"]) == ("complaint", "tavrin-pulse-anc")
    assert planted["at"] > "2026-06" and planted["open"] and len(alerts) <= 2
    command("run", demo_reviews)
    assert command("alerts").rows == alerts
    assert planted["title"] in command("alerts", "ack", planted["id"]).stderr
    [handled] = command("alerts", "--product", "tavrin-pulse-anc", "--status", "acknowledged").rows
    assert (handled["id"], handled["open"]) == (planted["id"], False)


def test_each_command_answers_from_the_database(command, database, tmp_path, downloaded_encoder):
    publish(database)
    record(database, stream((200, {"+poles": 1}), rating=5, user_id="ann"), live=True)
    record(database, stream((20, {"-zip": 1}), start=200, rating=2), live=True)
    record(database, stream((20, {}), start=300, rating=4), live=True)

    drivers = command("drivers")
    assert [(row["aspect"], row["coefficient"]) for row in drivers.rows] == [("fabric", -2)]
    assert "association" in drivers.stderr
    [row] = command("highlights", "--all", "--top", 1, "--user", "ann").rows
    assert (row["product_id"], row["opinions"][0]["subject"]) == ("dome", "poles")
    assert row["cons"][0]["quote"] == "The zip is bad."
    weeks = command("export", "weekly").rows
    assert sum(row["positive"] + row["negative"] for row in weeks) == 220

    command("export", "alerts", "-o", "alerts.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "alerts.parquet")["aspect"].to_pylist() == [
        "fabric"
    ]
    command("export", "opinions", "-o", "matrix.csv")
    matrix = list(csv.DictReader((tmp_path / "matrix.csv").read_text("utf-8-sig").splitlines()))
    assert (len(matrix), sum(int(row["negative: fabric"]) for row in matrix)) == (240, 20)

    assert "--all" in command("highlights", status=2).stderr
    assert "'yurt'" in command("highlights", "dome", "yurt", status=2).stderr
    assert "'bob'" in command("highlights", "dome", "--user", "bob", status=2).stderr
