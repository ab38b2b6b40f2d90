"""The link graph: who links to a page and with what words, and the ranks that follow from it."""
