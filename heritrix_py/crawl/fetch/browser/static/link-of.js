// Where a click on an element would lead, if it lies in a link.
(element) => element.closest("a[href]")?.href ?? null
