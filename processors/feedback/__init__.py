"""Accept corrections of the tags, learn from them, and score the result."""
