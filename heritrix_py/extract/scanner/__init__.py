"""The one scanner that finds URLs and their byte spans, for the crawler and for the rewriter."""
