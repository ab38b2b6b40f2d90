"""One URL through time: its versions, their texts, and the timeline that shows them."""
