"""The worker, whose Faust agents store Kafka's records in the database and relay the outbox.

`worker` starts the agents, `consuming` fetches batches of records for them, and `stages` decodes,
tags and stores each batch.
"""
