"""Subscriptions that choose notices by topic."""

import pytest

from heritrix_py.errors import BadInput
from heritrix_py.text.differences import Piece
from heritrix_py.watch.notices import Notice
from heritrix_py.watch.subscription_files import load_subscriptions

FLOOD = "The river broke the levee, and the town was evacuated."


def load(folder, lines):
    (folder / "s.toml").write_text(f'[[subscription]]\nname = "a"\nnotify = "json://localhost"\n{lines}')
    return load_subscriptions(folder / "s.toml")[0]


def test_a_topic_judges_what_changed_and_lets_alerts_through(tmp_path):
    (tmp_path / "flood.txt").write_text(FLOOD)
    subscription = load(tmp_path, 'topic.examples = ["flood.txt"]')

    def wants(kind, added):
        notice = Notice(kind, "https://example.org/", "", "", "20260101120000")
        return subscription.wants(notice, [Piece("same", FLOOD, 10), Piece("added", added, 4)])

    assert wants("changed", "Two levees need repair")
    assert not wants("changed", "The football season begins")
    assert wants("alert", "The football season begins")


@pytest.mark.parametrize(
    ("lines", "says"),
    [
        ('topic = "floods"', "must be a table"),
        ('topic.keyword = "flood"', 'Did you mean "keywords"'),
        ("topic.threshold = 0.2", "a topic needs"),
        ('topic.examples = "absent.txt"', "a file that exists"),
        ('topic.examples = "https://example.org/"', "must be files"),
    ],
)
def test_a_bad_topic_is_refused(tmp_path, lines, says):
    with pytest.raises(BadInput, match=says):
        load(tmp_path, lines)
