"""The statistics behind alerts, drivers, comparisons, highlights and summaries."""
