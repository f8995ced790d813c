"""The code that every way in shares: the pipeline, imports, the agent and child processes.

Start at `pipeline`, which every review passes through on its way to the database.
"""
