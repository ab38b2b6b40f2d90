"""Pages that link to each other, for the tests of the link graph."""

import random
from contextlib import closing

from indexer import build_index
from indexer.searching.snapshots import Snapshots
from tests.support.archives import Page


def page(url, *links, text="", **fields):
    anchors = " ".join(f'<a href="{target}">{words}</a>' for target, words in links)
    return Page(url, f"<title>t</title><p>{text or url}</p><p>{anchors}</p>", **fields)


def moved(url, target, **fields):
    return Page(url, status=301, headers={"Location": target}, **fields)


def links_of(collection):
    build_index(collection.root, workers=1)
    with closing(Snapshots(collection.root)) as snapshots, snapshots.latest() as snapshot:
        return snapshot.commit.links


def tangled_web():
    """Second versions, redirects that chain, loop and change, many spellings, and links without words.

    format-1.links and format-1.anchors were made of these pages by the code that wrote format 1.
    """
    chance = random.Random(7)

    def pick(choices):
        return choices[int(chance.random() * len(choices))]

    def url(numbers):
        number = pick(numbers)
        start, end = pick(["http://", "https://www."]), pick(["", "", "/", "/index.html", "?utm_source=x"])
        return f"{start}h{number % 4}.example/{('p', 'P', '%C3%A9')[number % 3]}{number}{end}"

    words = ["", "home", "é", *(f"word{number} tide" for number in range(12))]
    pages = []
    for number in range(150):
        links = [(url(range(130)), pick(words)) for _ in range(pick(range(12)))]
        links += [(url([0]), "home"), (url([1]), f"only{number}")]
        pages.append(
            page(url(range(70)), *links, text=f"page {number}", timestamp=f"{1850 + number}0101000000")
        )
    for number in range(90):
        pages.append(moved(url(range(60, 150)), url(range(50, 160)), timestamp=f"{1900 + number}0202000000"))
    return pages
