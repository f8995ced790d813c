"""The steps that take a decoded review to its rows, whether it came by file, HTTP or Kafka.

1. `languages` gives a very short review the usual language of its category.
2. `extract` runs the tagger. This is the slow step, so it happens before the transaction.
3. `admit` decides whether this version of the review counts.
4. `assign` turns the tagger's findings into mentions of aspects, with the lexicon and the weights
   that `published` loads.
5. `store` writes the rows, and `verdicts` updates the totals.

`streams.runtime.pipeline` runs the first two steps. `store.ingest` runs the other three in one
transaction, and is the place to start reading. After a new lexicon or new weights, `reassign`
repeats step 4 for the stored reviews.
"""
