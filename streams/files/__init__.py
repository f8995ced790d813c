"""Files of reviews as shops really have them, and files of results."""
