"""What `replay.resolution` needs to find a capture, and what is said and kept when there is none."""
