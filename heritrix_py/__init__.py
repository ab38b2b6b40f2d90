"""The crawler, and the formats that it shares with the indexer and with replay."""
