// Part of the injected script (see inside.js): every way in which a script gives an element a URL.

const URL_PROPERTIES = {
  Anchor: "href", Area: "href", Base: "href", Button: "formAction", Embed: "src", Form: "action", Frame: "src",
  IFrame: "src srcdoc", Image: "src srcset", Input: "src formAction", Link: "href imageSrcset integrity",
  Media: "src", Object: "data", Script: "src integrity", Source: "src srcset", Track: "src", Video: "poster",
};
const WITH_URLS = "[src], [href], [srcset], [srcdoc], [poster], [action], [background], object, style, [style*='url(' i]";

function attributeOf(element, name, value) {
  // Scripts use a loose link to take a URL apart. It is mapped if it ever joins the document.
  if (element.localName === "a" && name === "href" && !element.isConnected) return value;
  return mapAttribute(String(element.localName).toLowerCase(), String(name).toLowerCase(), value);
}

function hookAttributes() {
  for (const [kind, names] of Object.entries(URL_PROPERTIES)) {
    for (const name of names.split(" ")) {
      mapSetter(self[`HTML${kind}Element`]?.prototype, name, (value, element) => attributeOf(element, name, value));
    }
  }
  for (const [method, index] of [["setAttribute", 1], ["setAttributeNS", 2]]) {
    wrap(Element.prototype, method, (native, values, element) => {
      if (values[index] != null) values[index] = attributeOf(element, values[index - 1], values[index]);
      return native(...values);
    });
  }
  mapArgument(self, "Audio", 0, absoluteUrl);
}

function hookMarkup() {
  const inside = (html, node) => {
    if (node.localName === "style") return mapCss(html);
    return RAW_TEXT.test(node.localName) ? html : mapHtml(html);
  };
  for (const { prototype } of [Element, ShadowRoot]) {
    mapSetter(prototype, "innerHTML", inside);
    mapArgument(prototype, "setHTMLUnsafe", 0, inside);
  }
  mapSetter(Element.prototype, "outerHTML", mapHtml);
  mapArgument(Element.prototype, "insertAdjacentHTML", 1, mapHtml);
  mapArgument(Range.prototype, "createContextualFragment", 0, mapHtml);
  for (const name of ["write", "writeln"]) {
    wrap(Document.prototype, name, (native, pieces) => native(mapHtml(pieces.join(""))));
  }
  wrap(Element.prototype, "attachShadow", (native, values) => watch(native(...values)));
}

function hookStyles() {
  const inSheet = (css, sheet) => mapCss(css, sheet.href ?? undefined);
  for (const name of ["insertRule", "replace", "replaceSync"]) mapArgument(CSSStyleSheet.prototype, name, 0, inSheet);
  mapArgument(CSSStyleDeclaration.prototype, "setProperty", 1, (css) => mapCss(css));
  mapSetter(CSSStyleDeclaration.prototype, "cssText", (css) => mapCss(css));
  mapArgument(self, "FontFace", 1, (css) => mapCss(css));
}

// Catches what has no setter to wrap: `style.background`, a style element's text, nodes from another parser.
// The policy refuses any request that is made before this has run.
function watch(root) {
  const observer = new MutationObserver((changes) => {
    for (const { type, target, addedNodes } of changes) {
      if (type === "attributes" || target.localName === "style") repair(target);
      for (const node of addedNodes) {
        if (node.nodeType !== ELEMENT_NODE) continue;
        if (node.matches(WITH_URLS)) repair(node);
        if (node.firstElementChild) node.querySelectorAll(WITH_URLS).forEach(repair);
      }
    }
    observer.takeRecords(); // our own repairs
  });
  observer.observe(root, { subtree: true, childList: true, attributeFilter: ["style"] });
  // A blank frame loads while it is being inserted, which is before the page can reach into it.
  root.addEventListener("load", ({ target }) => target.contentWindow, true);
  return root;
}

function repair(element) {
  for (const attribute of element.attributes) {
    // A page may have thousands of relative links, which need nothing.
    if (attribute.name === "href" && !/^\s*(\/|https?:)/i.test(attribute.value)) continue;
    const mapped = attributeOf(element, attribute.name, attribute.value);
    if (mapped !== attribute.value) attribute.value = mapped;
  }
  if (element.localName !== "style") return;
  for (const text of element.childNodes) {
    const mapped = mapCss(text.data);
    if (mapped !== text.data) text.data = mapped;
  }
}

// A blank frame comes from no server, so it gets this script from its parent.
function hookFrames() {
  for (const { prototype } of [HTMLIFrameElement, HTMLFrameElement]) {
    const windowOf = Object.getOwnPropertyDescriptor(prototype, "contentWindow").get;
    for (const name of ["contentWindow", "contentDocument"]) {
      const native = Object.getOwnPropertyDescriptor(prototype, name);
      Object.defineProperty(prototype, name, {
        ...native,
        get() {
          adopt(windowOf.call(this));
          return native.get.call(this);
        },
      });
    }
  }
}

function adopt(frame) {
  try {
    if (frame && !frame[SETTINGS]) frame.eval(sourceFor(currentBase()));
  } catch {
    // The frame has another origin, or may run no scripts.
  }
}
