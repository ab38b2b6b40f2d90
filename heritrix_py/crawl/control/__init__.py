"""The operator's side of a crawl: orders, status, patch runs, and the frontier as a table."""
