"""Which products a user is likely to want next."""
