"""Pairs any system's predictions with the reference rows that they answer."""

from collections.abc import Sequence

from jaxslu.data.attach import refuse_misaligned
from jaxslu.data.example import Row
from jaxslu.data.joins import Joined
from jaxslu.data.recognisers import Recording
from jaxslu.errors import DataError
from jaxslu.text import Normaliser


def match_rows[AnyRow: Row](
    predictions: Sequence[AnyRow], references: Sequence[Row], normaliser: Normaliser
) -> list[AnyRow]:
    """One prediction for each reference, whose text is the reference's or a hypothesis of it."""
    matched = _paired(predictions, references)
    pairs = list(zip(matched, references, strict=True))
    if others := [(p, r) for p, r in pairs if p.text != r.text and p.text not in r.asr]:
        # Two rows that changed places hide among many, but no recogniser swaps whole texts.
        given, wanted = ([normaliser.forms(r.text) for r in s] for s in zip(*others, strict=True))
        moved = [pair for pair, a, b in zip(others, given, wanted, strict=True) if a != b]
        if moved and sorted(given) == sorted(wanted):
            answer, row = moved[0]
            raise DataError(
                f"{answer.source}: the predictions are misaligned: {row.source} is "
                f"{row.text!r:.80}, but got {answer.text!r:.80}; check the order and the ids"
            )
        heard = Joined([[Recording(None, (row.text,), row.source)] for row in matched], [])
        refuse_misaligned(references, heard, normaliser)
    return matched


def _paired[AnyRow: Row](predictions: Sequence[AnyRow], references: Sequence[Row]) -> list[AnyRow]:
    """By id if both sides have ids, else by line."""
    if any(row.id for row in predictions):  # `predict` answers even a blank line between rows.
        predictions = [row for row in predictions if row.id or row.text.strip()]
    sides: list[Sequence[Row]] = [predictions, references]
    if any(row.id is None for side in sides for row in side):
        if len(predictions) != len(references):
            extra = max(sides, key=len)[min(map(len, sides))]
            raise DataError(
                f"{extra.source}: {len(predictions):,} predictions for {len(references):,} "
                "reference rows; without ids on both sides they must match line by line"
            )
        return list(predictions)
    wanted, given = _by_id(references), _by_id(predictions)
    for own, others, lack in (wanted, given, "prediction"), (given, wanted, "reference row"):
        if lonely := [row for row in own.values() if row.id not in others]:
            raise DataError(
                f"{lonely[0].source}: no {lack} has the id {lonely[0].id!r} "
                f"({len(lonely):,} such ids); both files must cover the same rows"
            )
    return [given[key] for key in wanted]


def _by_id[AnyRow: Row](rows: Sequence[AnyRow]) -> dict[str | None, AnyRow]:
    found: dict[str | None, AnyRow] = {}
    for row in rows:
        if found.setdefault(row.id, row) is not row:
            raise DataError(f"{row.source}: the id {row.id!r} is also at {found[row.id].source}")
    return found
