"""Feedback on the tags: taking corrections in, learning from them, and scoring the result."""
