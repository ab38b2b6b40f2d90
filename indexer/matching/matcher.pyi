from array import array
from collections.abc import Sequence

from indexer.attributes.selections import Selection
from indexer.matching.values import Matches, Weights
from indexer.query.tree import Query
from indexer.segments.reader import Segment

class Matcher:
    """Runs queries over segments that share no version. Make one for each manifest; any thread may use it.

    The arrays are indexed by version ID and must cover every version in the segments. `groups`
    (type "I", small dense numbers) makes one hit of the versions that share a number. `priors`
    (type "f") are added to the scores. `anchors` is a segment whose texts are the versions'
    incoming anchors: it adds to scores, and a `Term` or `Forms` in `Field.ANY` matches a version through
    its anchors alone. Phrases need the version's own text, and under `Not` anchors count for nothing.

    A version whose byte in `counted` is 0 has no part in the statistics, and no search may allow it.
    """

    def __init__(
        self,
        segments: Sequence[Segment],
        *,
        groups: array[int] | memoryview | None = None,
        priors: array[float] | memoryview | None = None,
        anchors: Segment | None = None,
        weights: Weights = ...,
        counted: bytes | None = None,
    ) -> None: ...
    def search(
        self,
        query: Query,
        limit: int = 10,
        *,
        exhaustive: bool = False,
        allowed: Selection | None = None,
    ) -> Matches:
        """The best `limit` hits among the `allowed` versions.

        The hits are the same with and without `exhaustive`, which visits every match to give `total` and
        `versions`.
        """
