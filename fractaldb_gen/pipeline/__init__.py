"""Plan shards, run them on workers, resume, verify and repair."""
