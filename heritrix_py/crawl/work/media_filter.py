"""The media-type filters of the scope, which can be applied only once a server has answered."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from heritrix_py.crawl.leases import Task
from heritrix_py.crawl.profile.settings import ScopeSettings
from heritrix_py.crawl.work.discovery import expects_listing
from heritrix_py.web.media import UNKNOWN, is_html, is_xml, parse_content_type, sniff_media_type
from heritrix_py.web.messages import ResponseHead


class MediaFilter(NamedTuple):
    """Decides on the response to one task. Seeds, robots.txt, redirects and errors are always kept."""

    scope: ScopeSettings
    task: Task

    def wants_body(self, head: ResponseHead) -> bool:
        """Whether the body may be kept, has links to give, or must be seen for its type to be known."""
        if not (self.scope.media_types or self.scope.exclude_media_types):
            return True
        declared = parse_content_type(head.headers.get("content-type"))[0]
        if is_html(declared) or is_xml(declared) or expects_listing(self.task.candidate):
            return True
        says_nothing = sniff_media_type(b"", declared) == UNKNOWN
        return says_nothing or not self.rule_against(head.status, declared)

    def rule_against(self, status: int, media_type: str) -> str:
        """The rule that leaves a response out, or "" if it is kept."""
        scope = self.scope
        if not 200 <= status < 300 or self.task.robots_for or self.task.candidate.stands_for_seed:
            return ""
        for pattern in scope.exclude_media_types:
            if fnmatchcase(media_type, pattern.lower()):
                return f"scope.exclude_media_types:{pattern}"
        if scope.media_types and not any(fnmatchcase(media_type, each.lower()) for each in scope.media_types):
            return "scope.media_types"
        return ""
