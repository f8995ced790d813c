"""Work that joins the processors to files and a back end: imports, re-tagging, the agent."""
