"""Comparing texts by meaning."""

import random

import pytest

from heritrix_py.text.differences import compare, fingerprint, normalised


def changes(before, after):
    return [(p.kind, p.text.strip()) for p in compare(before, after).pieces if p.kind != "same"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('It\'s "fine"', "It\u2019s \u201c\ufb01ne\u201d"),
        ("5 mg a day", "5\u00a0mg\n a   day "),
        ("1-2 -- wait...", "1\u20132\u2014wait\u2026"),
        ("caf\u00e9 cooperate", "cafe\u0301 co\u00adoperate"),
        ("caf\u00e9 \u304c", "cafe\u00ad\u0301 \u304b\u200b\u3099"),
        ("東京は12.5度", "東京は\n\uff11\uff12\uff0e\uff15度"),
    ],
)
def test_typography_is_no_change(before, after):
    assert not compare(before, after).changed
    assert fingerprint(before) == fingerprint(after)


@pytest.mark.parametrize(
    ("before", "after", "removed", "added"),
    [
        ("Take 2.5 mg daily", "Take 2.6 mg daily", "2.5", "2.6"),
        ("About 10² cells", "About 102 cells", "10²", "102"),
        ("It costs $5", "It costs £5", "$", "£"),
        ("It is now here", "It is nowhere", "now here", "nowhere"),
        ("我们明天去北京", "我们后天去北京", "明", "后"),
        ("新しいサーバーを使う", "新しいクライアントを使う", "サーバー", "クライアント"),
        ("यह किताब है", "यह कुतुब है", "किताब", "कुतुब"),
    ],
)
def test_a_small_change_of_meaning_is_found_alone(before, after, removed, added):
    assert changes(before, after) == [("removed", removed), ("added", added)]
    assert fingerprint(before) != fingerprint(after)


def test_the_pieces_give_back_both_texts():
    chance = random.Random(1)
    for _ in range(500):
        vocabulary = "abcdefghij"[: chance.randint(1, 10)]
        old = chance.choices(vocabulary, k=chance.randrange(80))
        new = old.copy()
        for _ in range(chance.randrange(8)):
            at = chance.randint(0, len(new))
            new[at : at + chance.randrange(6)] = chance.choices(vocabulary, k=chance.randrange(6))
        comparison = compare("".join(f"{word} " for word in old), "".join(f"{word} " for word in new))
        assert comparison.changed == (old != new)
        for pieces in (comparison.pieces, comparison.folded(2)):
            assert "".join(p.text for p in pieces if p.kind != "added").split() == old
            assert "".join(p.text for p in pieces if p.kind != "removed").split() == new


def test_long_unchanged_stretches_are_folded():
    before = " ".join(f"w{n}" for n in range(100))
    pieces = compare(before, before.replace("w50", "other")).folded(3)
    expected = [("folded", 47), ("same", 3), ("removed", 1), ("added", 1), ("same", 3), ("folded", 46)]
    assert [(piece.kind, piece.words) for piece in pieces] == expected


def test_a_letter_parted_from_its_mark_by_an_invisible_character_can_be_folded():
    middle = "\u304b\u200b\u3099 " * 100
    pieces = compare(f"old {middle}", f"new {middle}").folded(3)
    assert [(piece.kind, piece.words) for piece in pieces[2:]] == [("same", 3), ("folded", 97)]


def test_edits_far_apart_in_a_long_repetitive_text_stay_small():
    middle = "row 0 " * 20_000
    comparison = compare(f"old {middle} old", f"new {middle} new")
    assert (comparison.removed, comparison.added, comparison.is_detailed) == (2, 2, True)


def test_long_texts_with_nothing_in_order_are_replaced_whole():
    chance = random.Random(2)
    before, after = (" ".join(chance.choices("ab", k=40_000)) for _ in range(2))
    comparison = compare(before, after)
    assert comparison.changed and not comparison.is_detailed
    assert normalised(" ".join(p.text for p in comparison.pieces if p.kind != "removed")) == after
