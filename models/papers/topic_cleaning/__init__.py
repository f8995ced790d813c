"""The topic-cleaning paper: tune LDA by coherence, then clean and label its topics."""
