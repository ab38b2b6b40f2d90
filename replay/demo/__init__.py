"""A small web site in two editions, and what `heritrix-py demo` needs to archive it."""
