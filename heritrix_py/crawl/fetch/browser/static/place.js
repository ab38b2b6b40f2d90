// The key names an entry in the tab's history. It stays the same when a page only replaces its address.
() => [window[Symbol.for("heritrix")]?.navigation?.currentEntry?.key ?? "", location.href]
