"""Alembic runs this file by its path, so it cannot use relative imports."""

from alembic import context

from aspectstream.processors.database.migrations import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
