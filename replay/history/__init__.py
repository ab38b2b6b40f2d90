"""One URL through time: its versions, their texts, and the track that shows them on the bar."""
