"""Group clauses into specific problems and strengths, and search them, by meaning.

`wording` reduces a clause to its gist, which the encoder embeds. `clustering` groups the vectors,
and `groups` names and weighs the result.
"""
