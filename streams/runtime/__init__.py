"""Runs the processors against a database: the pipeline, imports, the agent and child processes."""
