"""The code that meets the outside world: files, Kafka, Redis, the web and the command line.

Every way in hands its reviews to `processors.ingest`. `runtime.pipeline` describes the routes.
"""
