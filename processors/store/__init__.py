"""State: what a back end must offer, and the two that do."""
