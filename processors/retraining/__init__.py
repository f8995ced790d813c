"""The retraining agent: when to learn a lexicon, from what, and what follows."""
