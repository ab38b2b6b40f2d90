// The page's markup, text and links as they stand, shadow roots included.
() => {
  const links = [...(window[Symbol.for("heritrix")]?.opened ?? [])];
  const texts = [document.body?.innerText ?? ""];
  const search = (root) => {
    for (const element of root.querySelectorAll("*")) {
      if (element.matches("a, area") && typeof element.href === "string") links.push(element.href);
      if (!element.shadowRoot) continue;
      for (const child of element.shadowRoot.childNodes) {
        if (child.nodeType === Node.TEXT_NODE) texts.push(child.data);
        else if (child.matches?.(":not(style, script)")) texts.push(child.innerText ?? "");
      }
      search(element.shadowRoot);
    }
  };
  search(document);
  return {
    html: document.documentElement?.outerHTML ?? "",
    text: texts[0],
    shadowText: texts.slice(1).join("\n"),
    links: links.join("\n"),
  };
}
