"""A search as a reader sees it: the choices made, the facets offered, and the counts over time."""
