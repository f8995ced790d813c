"""The neural tagger: terms, their opinion words and their polarity, in one pass."""
