// Part of the injected script (see inside.js): the clock, cookies and storage.

const NativeDate = Date;

// How far the page's clock is from the real one. It starts at the capture and runs on.
function clockShift(timestamp) {
  const [year, month, ...rest] = timestamp.match(/^\d{4}|\d\d/g).map(Number);
  return NativeDate.UTC(year, month - 1, ...rest) - Math.round(performance.timeOrigin + performance.now());
}

function setClock() {
  const realNow = NativeDate.now;
  const now = () => realNow() + settings.shift;
  NativeDate.now = now;
  self.Date = NativeDate.prototype.constructor = new Proxy(NativeDate, {
    apply: () => new NativeDate(now()).toString(),
    construct: (native, values, kind) => Reflect.construct(native, values.length ? values : [now()], kind),
  });
}

// Without Domain, a cookie stays with its own origin. Its expiry was reckoned by the page's clock.
function confineCookie(cookie) {
  const [pair, ...attributes] = String(cookie).split(";");
  const kept = attributes.filter((attribute) => !/^\s*domain\s*(=|$)/i.test(attribute));
  const shifted = kept.map((attribute) => {
    const expiry = NativeDate.parse(/^\s*expires\s*=(.*)/i.exec(attribute)?.[1]);
    return Number.isNaN(expiry) ? attribute : `expires=${new NativeDate(expiry - settings.shift).toUTCString()}`;
  });
  return [pair, ...shifted].join(";");
}

function confineCookies() {
  mapSetter(Document.prototype, "cookie", confineCookie);
  mapArgument(self.CookieStore?.prototype, "set", 0, (cookie) =>
    typeof cookie === "object" ? { ...cookie, domain: null } : cookie,
  );
}

function storageStandIn() {
  const items = Object.create(null);
  const methods = {
    getItem: (key) => items[key] ?? null,
    setItem: (key, value) => void (items[key] = String(value)),
    removeItem: (key) => void delete items[key],
    clear: () => Object.keys(items).forEach((key) => delete items[key]),
    key: (index) => Object.keys(items)[index] ?? null,
  };
  return new Proxy(items, {
    get(_, key) {
      if (key === "length") return Object.keys(items).length;
      return Object.hasOwn(methods, key) ? methods[key] : (items[key] ?? Object.prototype[key]);
    },
    set: (_, key, value) => Reflect.set(items, key, String(value)),
  });
}

// In an opaque origin the real ones throw. These last as long as the page.
function provideStandIns() {
  provide(self, "localStorage", storageStandIn());
  provide(self, "sessionStorage", storageStandIn());
  for (const name of ["indexedDB", "caches", "cookieStore"]) delete self[name];
  provide(self, "indexedDB", undefined); // pages name it bare, where a missing one would throw
  const jar = new Map();
  Object.defineProperty(Document.prototype, "cookie", {
    configurable: true,
    get: () => [...jar.values()].join("; "),
    set(cookie) {
      const pair = String(cookie).split(";")[0].trim();
      const expiry = NativeDate.parse(/;\s*expires=([^;]*)/i.exec(cookie)?.[1]);
      if (expiry <= Date.now() || /;\s*max-age=(0|-)/i.test(cookie)) jar.delete(pair.split("=")[0]);
      else jar.set(pair.split("=")[0], pair);
    },
  });
}

// Old pages set this to their own domain, which here would throw.
function ignoreDomainChanges() {
  const native = Object.getOwnPropertyDescriptor(Document.prototype, "domain");
  Object.defineProperty(Document.prototype, "domain", { ...native, set() {} });
}
