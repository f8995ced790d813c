"""Hu and Liu's frequent features, their opinion words and those words' orientation."""
