"""The default method of learning aspects. `method` lists its steps, which are the other modules."""
