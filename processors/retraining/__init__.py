"""Decide when to learn a lexicon, sample the reviews for it, and validate and publish it."""
