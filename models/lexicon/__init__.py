"""The lexicon: its stored form, matching, curation and comparison.

Nothing here is slow to import.
"""
