"""The demo: 500 invented reviews, kept apart from any real ones."""
