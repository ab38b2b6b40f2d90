"""What a search knows of each version beside its postings: URL, site, type, language and captures."""
