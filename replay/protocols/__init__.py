"""What the server offers to programs: Memento, the CDX server API, OpenSearch, and reports on itself."""
