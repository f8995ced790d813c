"""The recipe that makes the tagger's weights. It needs the `train` extra."""
