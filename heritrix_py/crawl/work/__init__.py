"""What a worker does with a lease: fetch, record, find links. Nothing here touches the frontier."""
