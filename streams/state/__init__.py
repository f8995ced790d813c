"""Reaching the state, embedded or on a cluster, and moving or erasing it."""
