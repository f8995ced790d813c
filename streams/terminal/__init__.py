"""The output for a person at a terminal: tables, the recap and progress bars."""
