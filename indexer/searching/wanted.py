"""What a snippet should show of a query: the things that it asks for, not those that it rules out."""

from collections.abc import Iterator

from indexer.query.tree import And, Field, Forms, Near, Or, Phrase, Prefer, Query, Term

Run = tuple[str, ...]
"""Terms side by side. A single word is a run of one."""
Wish = tuple[Run, ...]
"""One word or phrase of the query, as the runs of one length that each satisfy it, such as inflections."""


def wishes_of(query: Query, fields: tuple[Field, ...] = (Field.ANY,)) -> list[Wish]:
    """The wishes of an expanded query that may be met in these fields. No run is in two of them."""
    wishes: list[list[Run]] = []
    homes: dict[Run, list[Run]] = {}
    for runs in _wishes(query, fields):
        # A word has a set of inflections for each language, and they overlap.
        home = next((homes[run] for run in runs if run in homes), None)
        if home is None:
            wishes.append(home := [])
        for run in runs:
            if run not in homes:
                homes[run] = home
                home.append(run)
    return [tuple(wish) for wish in wishes if wish]


def _wishes(query: Query, fields: tuple[Field, ...]) -> Iterator[Wish]:
    match query:
        case Or(children) if endings := _endings_of_one_phrase(children, fields):
            yield endings
        case And(children) | Or(children):
            for child in children:
                yield from _wishes(child, fields)
        case Prefer(child):
            yield from _wishes(child, fields)
        case Term(text, field) if field in fields:
            yield ((text,),)
        case Phrase(terms, field) if field in fields:
            yield (terms,)
        case Forms(terms, field) if field in fields:
            yield tuple((term,) for term in terms)
        case Near(terms, _, field) if field in fields:
            yield from (((term,),) for term in terms)


def _endings_of_one_phrase(choices: tuple[Query, ...], fields: tuple[Field, ...]) -> Wish:
    """What `pg_du*` expands to: phrases that differ only in their last term."""
    runs = tuple(choice.terms for choice in choices if isinstance(choice, Phrase) and choice.field in fields)
    return runs if len(runs) == len(choices) and len({run[:-1] for run in runs}) == 1 else ()


def slots_of(wish: Wish) -> list[tuple[str, ...]]:
    """The terms that may stand at each place of a wish."""
    return [tuple(dict.fromkeys(terms)) for terms in zip(*wish, strict=True)]
