"""Every setting of a profile: its name, type and description.

The defaults are in `default.toml`. Two sections, which serve without a profile too, repeat theirs here.
"""

from typing import Annotated, Literal

from msgspec import Struct

from heritrix_py.crawl.profile.kinds import (
    Choice,
    Count,
    Duration,
    FilePath,
    HeaderTable,
    ListOf,
    Number,
    Pattern,
    Period,
    Proxy,
    RuleReference,
    Secret,
    Share,
    Size,
    Switch,
    Text,
    UrlOrFile,
)
from heritrix_py.crawl.profile.selectors import Selector

FORMAT = 1
"""The version of the profile format that this program reads and writes."""

_SURT = Text(
    shape=r"\+?((https?://)?\()?[a-zA-Z0-9_-]+(,[a-zA-Z0-9_-]+)*,?((:\d{1,5},?)?\)(/\S*)?)?",
    shape_name='SURT prefixes, such as "http://(org,example," or "org,example)/folder/"',
)
_MEDIA_TYPE = Text(shape=r"[\w*.+-]+/[\w*.+-]+", shape_name='media types, such as "text/html" or "video/*"')


class OperatorSettings(Struct, frozen=True):
    """Who is crawling."""

    contact: Annotated[str, Text("An email address or web page at which site owners can reach you.")]
    name: Annotated[str, Text("The person or organisation that runs the crawl, for the warcinfo record.")]


class ScopeSettings(Struct, frozen=True):
    """Which URLs belong to the crawl."""

    kind: Annotated[
        Literal["folder", "page", "prefix", "host", "domain", "any"],
        Choice("How far the crawl reaches from each seed.", "folder page prefix host domain any"),
    ]
    offsite: Annotated[bool, Switch("Whether any host but the seeds' may be contacted at all.")]
    offsite_requisites: Annotated[bool, Switch("Fetch the images, styles and scripts on other hosts.")]
    linked_documents: Annotated[
        bool, Switch("Fetch the PDFs and other documents that a page links to elsewhere on the seed's site.")
    ]
    surts: Annotated[
        tuple[str, ...],
        ListOf("More places in scope, as SURT prefixes such as `http://(org,example,`.", _SURT),
    ]
    include: Annotated[
        tuple[str, ...], ListOf("Regular expressions; a URL that contains a match is in scope.", Pattern())
    ]
    exclude: Annotated[
        tuple[str, ...], ListOf("Regular expressions; a URL that contains a match is left out.", Pattern())
    ]
    media_types: Annotated[
        tuple[str, ...],
        ListOf("If any are given, only these media types are kept, as `image/*`.", _MEDIA_TYPE),
    ]
    exclude_media_types: Annotated[
        tuple[str, ...], ListOf("Media types that are left out, as `video/*`.", _MEDIA_TYPE)
    ]
    max_hops: Annotated[int | None, Count("The most links between a seed and a page.", unlimited=True)]
    max_redirects: Annotated[int, Count("The most redirects in a row.")]
    cut_traps: Annotated[bool, Switch("Leave out looping paths, endless calendars and overlong URLs.")]
    strip_sessions: Annotated[bool, Switch("Treat URLs that differ only in a session ID as one.")]
    strip_parameters: Annotated[
        tuple[str, ...], ListOf("Query parameters that don't make a URL a new one; `*` matches anything.")
    ]
    allow_actions: Annotated[
        tuple[str, ...],
        ListOf("Regular expressions for URLs that only seem to log out or act on the account.", Pattern()),
    ]
    rules: Annotated[
        tuple[str, ...],
        ListOf("Your own Python rules, each as `file.py:name` or `module:name`.", RuleReference()),
    ]


class LimitSettings(Struct, frozen=True):
    """Budgets for the whole run and for each host."""

    max_pages: Annotated[int | None, Count("Stop after this many HTML pages.", least=1, unlimited=True)]
    max_bytes: Annotated[int | None, Size("Stop after downloading this much.", unlimited=True)]
    max_time: Annotated[float | None, Duration("Stop after this long.", positive=True, unlimited=True)]
    host_max_pages: Annotated[
        int | None, Count("The most HTML pages from one host.", least=1, unlimited=True)
    ]
    host_max_bytes: Annotated[int | None, Size("The most to download from one host.", unlimited=True)]
    min_free_space: Annotated[int, Size("Stop, resumably, when the disk has less free space.", least=0)]


class PolitenessSettings(Struct, frozen=True):
    """How hard a host is worked."""

    min_delay: Annotated[float, Duration("The shortest pause between requests to a host.")]
    max_delay: Annotated[float, Duration("The longest pause that a slow response can cause.")]
    delay_factor: Annotated[float, Number("The pause is this many times the last response's duration.")]
    connections: Annotated[int, Count("Connections to one host at a time.", least=1, most=64)]
    connections_per_ip: Annotated[
        int, Count("Connections at a time to all the host names on one IP address.", least=1, most=2000)
    ]
    total_connections: Annotated[int, Count("Connections to all hosts together.", least=1, most=2000)]
    retries: Annotated[int, Count("How often a request that failed is tried again.", most=100)]
    retry_delay: Annotated[float, Duration("The wait before the first retry. It doubles each time.")]
    max_wait: Annotated[
        float, Duration("The longest `Crawl-delay` that is obeyed, and the longest pause between retries.")
    ]
    max_outage: Annotated[
        float, Duration("How long a host that is down, or asks us to wait, may keep the run from ending.")
    ]


class RobotsSettings(Struct, frozen=True):
    """What the site's owner asks of crawlers."""

    policy: Annotated[
        Literal["standard", "classic", "ignore"],
        Choice("How robots.txt is read: by RFC 9309, by first match, or not.", "standard classic ignore"),
    ]
    agent: Annotated[
        str, Text("The name looked for in `User-agent` lines.", r"[A-Za-z0-9_.-]+", "letters, digits and -_.")
    ]
    ignore_for_requisites: Annotated[
        bool, Switch("Fetch a page's requisites even where they are disallowed.")
    ]
    obey_nofollow: Annotated[bool, Switch("Follow no links from a page that is marked `nofollow`.")]
    refresh: Annotated[float, Duration("How long a copy of robots.txt is used.", positive=True)]


class FetchSection(Struct, frozen=True):
    """How requests are made."""

    user_agent: Annotated[str, Text("The whole User-Agent header; empty for the program's name and contact.")]
    timeout: Annotated[float, Duration("The longest wait for a connection or for more bytes.", positive=True)]
    deadline: Annotated[float, Duration("The longest that one response may take in all.", positive=True)]
    max_size: Annotated[int | None, Size("A larger response is cut here, and marked so.", unlimited=True)]
    verify_certificates: Annotated[bool, Switch("Refuse expired, self-signed and mismatched certificates.")]
    allow_old_tls: Annotated[bool, Switch("Accept outdated TLS versions and ciphers.")]
    ca_file: Annotated[str, FilePath("A PEM file of further certificate authorities to trust.")]
    allow_private_addresses: Annotated[
        bool, Switch("Follow links to private and loopback addresses that no seed named.")
    ]
    proxy: Annotated[
        str,
        Proxy("An HTTP proxy, as `http://user:password@host:port`, or `env` to use `http_proxy`."),
    ]
    cookies_file: Annotated[str, FilePath("A cookies.txt file to start from.")]
    username: Annotated[str, Text("The user for Basic or Digest authentication.")]
    password: Annotated[str, Secret("That user's password.")]
    headers: Annotated[tuple[tuple[str, str], ...], HeaderTable("Extra request headers, as a table.")]
    login_over_http: Annotated[bool, Switch("Send a login over plain http even where no seed says http.")]
    check_login: Annotated[bool, Switch("Stop, resumably, when a site no longer accepts the login.")]
    mask_credentials: Annotated[bool, Switch("Keep passwords and a login's cookies out of the records.")]

    def __repr__(self) -> str:
        # Some of these are secrets, and a repr can end up in any log.
        return "FetchSection(...)"


class DiscoverySettings(Struct, frozen=True):
    """Where URLs are looked for, beyond HTML and CSS."""

    sitemaps: Annotated[bool, Switch("Read the sitemaps that robots.txt names.")]
    scripts: Annotated[bool, Switch("Try the strings in scripts that look like URLs.")]
    max_guesses: Annotated[int, Count("The most such strings that are tried from one document.")]
    extractors: Annotated[
        tuple[str, ...],
        ListOf("Your own Python link extractors, each as `file.py:name` or `module:name`.", RuleReference()),
    ]


class FrontierSettings(Struct, frozen=True):
    """Which of the waiting pages is fetched next."""

    order: Annotated[
        Literal["best", "breadth", "depth"],
        Choice("Best, breadth or depth first. Without a topic, `best` is `breadth`.", "best breadth depth"),
    ]


class TopicSettings(Struct, frozen=True):
    """The subject on which a focused crawl spends its budget."""

    examples: Annotated[
        tuple[str, ...], ListOf("Pages on the topic, each as a URL or a file.", UrlOrFile())
    ] = ()
    keywords: Annotated[tuple[str, ...], ListOf("Words and phrases that pages on the topic use.")] = ()
    thesaurus: Annotated[str, FilePath("A text file with a term and its related terms on each line.")] = ""
    since: Annotated[str, Period("Pages that are dated before this count for less.")] = ""
    until: Annotated[str, Period("Pages that are dated after this count for less.")] = ""
    threshold: Annotated[float, Share("The relevance, from 0 to 1, at which a page is on topic.")] = 0.1
    tunnel: Annotated[
        int | None, Count("The most off-topic pages in a row whose links are followed.", unlimited=True)
    ] = 4
    url_words: Annotated[bool, Switch("Judge a link by the words in its URL too.")] = True

    @property
    def is_given(self) -> bool:
        return bool(self.examples or self.keywords or self.thesaurus)

    @property
    def example_urls(self) -> tuple[str, ...]:
        return tuple(each for each in self.examples if each.startswith(("http://", "https://")))


class BrowserSettings(Struct, frozen=True):
    """Which pages are shown in a browser, and what is done with them there."""

    enabled: Annotated[bool, Switch("Show every page in a browser.")]
    urls: Annotated[
        tuple[str, ...], ListOf("Regular expressions; a page whose URL contains a match is shown.", Pattern())
    ]
    chromium: Annotated[str, Text("The Chromium program; empty to look for one on PATH.")]
    scroll: Annotated[bool, Switch("Scroll each page to its end.")]
    click: Annotated[tuple[str, ...], ListOf("Selectors of things to click until they bring nothing new.")]
    submit: Annotated[str, Text("The selector of a form's button that leads to its next page.")]
    max_steps: Annotated[int, Count("The most rounds of scrolling and clicking on a page.", least=1)]
    screenshots: Annotated[bool, Switch("Store a picture of each page's first screen.")]
    login_state: Annotated[str, FilePath("Cookies and local storage, as Playwright saves them.")]
    settle: Annotated[float, Duration("How long a page must be quiet to count as loaded.", positive=True)]
    timeout: Annotated[float, Duration("The longest that one page may take in all.", positive=True)]
    connections: Annotated[int, Count("Requests at a time for one page's resources.", least=1, most=64)]
    windows: Annotated[int, Count("Pages shown at a time, each in a browser of its own.", least=1, most=64)]


class RecrawlSettings(Struct, frozen=True):
    """What is done about URLs that the collection already holds."""

    deduplicate: Annotated[bool, Switch("Write a short revisit record when the payload is unchanged.")]
    conditional: Annotated[
        bool, Switch("Ask the server whether the page has changed since its last capture.")
    ]
    across_urls: Annotated[
        bool, Switch("Let a revisit record point at another URL's capture of the same payload.")
    ]
    outside_originals: Annotated[
        bool, Switch("Let a revisit record point at a capture in a file outside the collection's folder.")
    ]


class ChangeSettings(Struct, frozen=True):
    """What counts as a change when two versions of a page are compared."""

    selector: Annotated[str, Selector("A CSS selector for the part of each page that is compared.")] = ""
    text: Annotated[
        Literal["full", "main", "whole"],
        Choice("Without a selector, compare all visible text or only the main text.", "full main whole"),
    ] = "full"
    ignore: Annotated[
        tuple[str, ...], ListOf("Regular expressions; text that matches is not compared.", Pattern())
    ] = ()
    threshold: Annotated[int, Count("The fewest words added or removed that make a change.", least=1)] = 1


class WarcSettings(Struct, frozen=True):
    """The files that are written."""

    prefix: Annotated[
        str,
        Text(
            "How file names begin; empty for the job's name.", r"(\w[\w.-]{0,79})?", "letters, digits and -_."
        ),
    ]
    max_size: Annotated[int, Size("A new file is begun at this size.")]
    compression: Annotated[int, Count("The gzip level, from 1 (fastest) to 9 (smallest).", least=1, most=9)]
    sync: Annotated[bool, Switch("Flush records to the disk before they are counted as done.")]


class WorkerSettings(Struct, frozen=True):
    """Where the fetching is done."""

    processes: Annotated[
        int, Count("Worker processes on this machine; 0 for threads in the crawl's own.", most=256)
    ]
    cluster: Annotated[str, Text("The address of a Dask scheduler, whose workers then do the fetching.")]
    lease: Annotated[
        float, Duration("How long a worker may work, or be silent, before it counts as lost.", positive=True)
    ]
    clock_skew: Annotated[float, Duration("The most that a worker's clock may differ from this machine's.")]

    @property
    def are_remote(self) -> bool:
        return bool(self.processes or self.cluster)


class Profile(Struct, frozen=True):
    """All the settings of a crawl. Durations are in seconds, sizes in bytes, and None is no limit."""

    description: str
    operator: OperatorSettings
    scope: ScopeSettings
    limits: LimitSettings
    politeness: PolitenessSettings
    robots: RobotsSettings
    fetch: FetchSection
    discovery: DiscoverySettings
    frontier: FrontierSettings
    topic: TopicSettings
    browser: BrowserSettings
    recrawl: RecrawlSettings
    changes: ChangeSettings
    warc: WarcSettings
    workers: WorkerSettings
    hosts: "dict[str, Profile]" = {}
    """The complete settings for each `[hosts."NAME"]` section."""

    @property
    def uses_browser(self) -> bool:
        """Whether any page may be shown in a browser."""
        return any(each.browser.enabled or each.browser.urls for each in (self, *self.hosts.values()))

    def for_host(self, host: str) -> "Profile":
        """The settings for `host` or `host:port`: those of the most specific section that names it."""
        if self.hosts:
            for name in host_sections(host):
                if name in self.hosts:
                    return self.hosts[name]
        return self


def host_sections(host: str) -> list[str]:
    """The names of the sections that would apply to `host` or `host:port`, the most specific first."""
    name = host if host.endswith("]") else host.rsplit(":", 1)[0]
    labels = name.removeprefix("*.").split(".")
    wildcards = ["*." + ".".join(labels[start:]) for start in range(len(labels))]
    return list(dict.fromkeys([host, name, *wildcards]))
