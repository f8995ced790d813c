"""Everything that is done with reviews: ingestion, storage, queries, alerts and retraining."""
