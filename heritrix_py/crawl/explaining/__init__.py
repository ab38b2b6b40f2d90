"""Why a URL was or wasn't fetched, and whether it would be. Nothing here makes a request or writes."""
