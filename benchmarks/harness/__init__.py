"""What benchmarks share: sites, servers, peers, timing and the table of results."""
