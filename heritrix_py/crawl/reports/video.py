"""Recognises video and audio by URL, media type, or the place where a page names it."""

import re

_PLAYERS = re.compile(
    r"https?://(?:[^/]+\.)?(?:"
    r"youtube(?:-nocookie)?\.com/(?:embed|v)/|player\.vimeo\.com/video/|dailymotion\.com/(?:embed/|player)"
    r"|player\.twitch\.tv/|players\.brightcove\.net/|wistia\.(?:net|com)/embed/|w\.soundcloud\.com/player"
    r"|open\.spotify\.com/embed|facebook\.com/plugins/video|tiktok\.com/(?:embed|player)/|loom\.com/embed/"
    r"|kaltura\.com/.*embed|jwplayer\.com/players/|embed\.ted\.com/|archive\.org/embed/|rumble\.com/embed/"
    r"|bandcamp\.com/EmbeddedPlayer|player\.bilibili\.com/"
    # PeerTube and Panopto run on their customers' own hosts.
    r"|[^/]+/(?:videos/embed/|Panopto/Pages/Embed))"
)
_MANIFEST = re.compile(r"[^?]*\.(?:m3u8?|mpd|f4m|isml?/manifest)(?:\?|$)", re.IGNORECASE)
_FILE = re.compile(
    r"[^?]*\.(?:mp[34]|m4[av]|webm|og[agv]|opus|mov|avi|wmv|flv|mkv|mpe?g|wav|flac|aac)(?:\?|$)",
    re.IGNORECASE,
)
_MANIFEST_TYPES = ("mpegurl", "dash+xml", "f4m+xml", "vnd.ms-sstr+xml")
_PLACE = re.compile(r"(?:amp-)?(?:video|audio|source|bgsound)/@(?:data-)?src$|img/@dynsrc")


def is_stream(url: str, media_type: str | None) -> bool:
    """Whether this is a player or a manifest, whose capture holds none of the video itself."""
    return bool(_PLAYERS.match(url) or _MANIFEST.match(url) or (media_type or "").endswith(_MANIFEST_TYPES))


def is_video(url: str, context: str) -> bool:
    """Whether a requisite is video or audio. `context` is where the page names it."""
    return bool(_PLACE.match(context) or _FILE.match(url)) or is_stream(url, None)
