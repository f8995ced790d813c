"""The HTTP API and the dashboard.

`server` starts the `app`, whose `routes` read the database directly and hand every change of
reviews to the `writer` process. A posted review goes from `routes.reviews` through `writer` and
`intake` to the pipeline.
"""
