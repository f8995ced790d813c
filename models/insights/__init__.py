"""Change detection, regression and selection: what turns tags into answers."""
