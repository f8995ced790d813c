"""What a category learns on top of the tagger: online weights, and an emotion dictionary."""
