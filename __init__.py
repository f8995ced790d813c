"""Aspect-based sentiment for streams of customer reviews."""
