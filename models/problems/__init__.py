"""Group clauses into specific problems and strengths, and search them, by meaning."""
