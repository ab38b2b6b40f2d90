"""What changed between two runs, two dates or two captures. `comparing` is the way in."""
