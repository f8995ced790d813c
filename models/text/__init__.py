"""Splitting text into sentences and words, with offsets into the text as it was sent."""
