// Goes back to the entry whose key place.js gave.
(key) => { window[Symbol.for("heritrix")]?.navigation?.traverseTo(key); }
