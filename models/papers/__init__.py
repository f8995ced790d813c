"""The methods of five papers, one folder for each, and the spaCy parser that three of them use."""
