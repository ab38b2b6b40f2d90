// Part of the injected script (see inside.js): from the URLs that a page names to the archive's, and back.

// Pages reuse these names for globals of their own.
const self = globalThis;
const { URL: NativeURL, Request: NativeRequest, Highlight: NativeHighlight } = self;
const { ELEMENT_NODE } = self.Node ?? {};
const inWorker = typeof document === "undefined";
const ARCHIVED = /\/web\/\d+[a-z]{2}_\/(https?):\/*(.*)$/s;

function parse(text, base) {
  try {
    return new NativeURL(text, base);
  } catch {
    return null;
  }
}

const isolated = () => Boolean(settings.site);
const siteOrigin = () => settings.site || parse(settings.url).origin;
const afterOrigin = (url) => url.href.slice(url.href.indexOf("/", url.protocol.length + 2));
const prefixForAll = () => `${settings.root}/web/${settings.moment}mp_/`;

// What the browser resolves a relative URL against.
function currentBase() {
  if (inWorker) return settings.base;
  return /^https?:/.test(document.baseURI) ? document.baseURI : settings.base;
}

// The URL on the live web that an address stands for.
function original(url) {
  const home = parse(settings.root);
  if (url.host === home.host && isArchived(url)) {
    const found = ARCHIVED.exec(url.href);
    if (found) return parse(`${found[1]}://${found[2]}`) ?? url;
  }
  // Pages build URLs from `location`, sometimes with another scheme or without the port.
  const isHome = isolated() ? url.hostname === home.hostname : url.host === home.host;
  return isHome ? parse(siteOrigin() + afterOrigin(url)) : url;
}

// Whether an address is the archive's already: under its root or another token, or on another isolated origin.
function isArchived(url) {
  const home = parse(settings.root);
  const domain = (host) => host.replace(/^\d{14,}-[0-9a-f]+\./, "*.");
  if (url.href.startsWith(`${settings.root}/`)) return true;
  if (!isolated()) return url.host === home.host && /\/t\/\w+\/web\/\d+[a-z]{2}_\//.test(url.pathname);
  return url.host !== home.host && domain(url.host) === domain(home.host);
}

// The address in the archive of a URL as a page wrote it. One that works as it is comes back untouched.
function mapUrl(value, base = currentBase()) {
  const text = String(value).trim();
  const seen = parse(text, base);
  if (!text || text.startsWith("#") || !seen || !/^https?:$/.test(seen.protocol)) return value;
  if (/^(\/|https?:)/i.test(text) && isArchived(seen)) return value;
  const meant = parse(text, original(parse(base)));
  if (!meant) return value;
  const url = original(meant);
  const own = isolated() && url.origin === settings.site;
  const mapped = (own ? parse(settings.root).origin : prefixForAll() + url.origin) + afterOrigin(url);
  return mapped === seen.href ? value : mapped;
}

// A worker starts from a blob, against which the browser can resolve nothing.
function absoluteUrl(value) {
  return parse(mapUrl(value), currentBase())?.href ?? value;
}

// Stand in front of a method or constructor. A proxy keeps its name, length, statics and native look.
function wrap(owner, name, call) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply: (native, self, values) => call((...given) => Reflect.apply(native, self, given), values, self),
    construct: (native, values, kind) => call((...given) => Reflect.construct(native, given, kind), values),
  });
}

function mapArgument(owner, name, index, map) {
  wrap(owner, name, (native, values, self) => {
    if (values[index] != null) values[index] = map(values[index], self);
    return native(...values);
  });
}

function mapSetter(owner, name, map) {
  const native = owner && Object.getOwnPropertyDescriptor(owner, name);
  if (!native?.set) return;
  Object.defineProperty(owner, name, {
    ...native,
    set(value) {
      native.set.call(this, value == null ? value : map(value, this));
    },
  });
}

function provide(owner, name, value) {
  Object.defineProperty(owner, name, { value, configurable: true, writable: true });
}

// This whole script as text, for a worker or a blank frame to run.
function sourceFor(base) {
  return `(${archive})(${JSON.stringify({ ...settings, base })});`;
}
