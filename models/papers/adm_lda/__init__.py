"""ADM-LDA (Bagheri, Saraee and de Jong): a topic model whose topics hold phrases too."""
