"""Run a whole cluster on this machine without Docker, for `make cluster` and the tests."""
