"""Algorithms and their data types. Nothing here knows a broker, a store or a clock."""
