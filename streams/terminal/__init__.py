"""What a person at a terminal sees: tables, progress bars and log lines."""
