"""Alerts, from the detectors that notice a rise in complaints to the queue for the webhook.

`detection` shows each review to the `detectors`. `confirming` checks an alarm against the stored
reviews, and `raising` makes an alert of it. `revising` keeps an alert true as reviews change.
"""
