"""The schema, connections and bulk operations, written once for SQLite and PostgreSQL."""
