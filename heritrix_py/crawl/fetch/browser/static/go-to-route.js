// Enters a route that lies in the fragment.
(route) => { location.hash = route; }
