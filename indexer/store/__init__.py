"""What lies beside the segments: the manifest, the catalog of versions, and stored text."""
