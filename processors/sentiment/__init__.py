"""Corrections, and the versions of sentiment that are learnt from them."""
