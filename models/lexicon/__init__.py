"""The lexicon: its stored form, matching, curation and comparison. Light imports only."""
