"""Users: their profiles, their recommendations, and their erasure."""
