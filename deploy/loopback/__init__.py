"""A whole cluster on this machine's loopback, with no Docker: for `make cluster` and the tests."""
