"""AABSA: aspects as hypernyms over hyponyms, found by clustering clauses."""
