"""What is done with reviews: ingestion, the database, queries, alerts and retraining."""
