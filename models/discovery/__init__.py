"""Learning a lexicon from reviews, with no labels."""
