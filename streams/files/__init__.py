"""Read reviews from files and DataFrames, and write results to files.

Start at `reading`. It opens a `source`, lets `formats` turn that into numbered rows, and has
`inference` work out a `layout`, which converts each row into a review. Inference chooses the
`columns` by their `names` and by the `evidence` of their values, and finds `conventions` such as
the rating scale. Bad rows go to `rejects`, and what cannot be inferred becomes one of `questions`.
"""
