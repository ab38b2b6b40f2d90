// A value that stays the same for as long as the page is quiet.
() => [window[Symbol.for("heritrix")]?.changes ?? 0, document.readyState]
