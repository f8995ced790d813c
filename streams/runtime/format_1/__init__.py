"""Move what release 0.1.0 stored, in a state folder or on a cluster, into the database's tables."""
