"""The edges: settings, files, the embedded runner, the cluster and the command line."""
