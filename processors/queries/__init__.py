"""Questions answered from the store. The command line and the HTTP API both ask these."""
