"""Recommend products to users, and erase users."""
