"""Word alignment and word error rate."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from itertools import count, repeat
from types import ModuleType

# Ties between alignments are settled exactly within this many hypothesis words at a time.
_WINDOW = 64
# With a hint, rapidfuzz widens a band from this many edits, and long texts skip most of the table.
_FEW_EDITS = 64


def align(ref: Sequence[Hashable], hyp: Sequence[Hashable]) -> list[int]:
    """For each hypothesis word, the reference word it matches or replaces; -1 for an insertion.

    The alignment has the fewest edits and, among those, the most exact matches. Past 64
    hypothesis words the edits are still the fewest, and matches are maximised piece by piece.
    """
    ref_ids, hyp_ids = _numbered(ref, hyp)
    if ref_ids == hyp_ids:
        return list(range(len(hyp)))
    if len(hyp) <= _WINDOW:
        return _align_short(ref_ids, hyp_ids)
    rough, _, _ = _fewest_edits(ref_ids, hyp_ids)
    sources: list[int] = []
    ref_start = 0
    while (start := len(sources)) < len(hyp):
        if len(hyp) - start <= _WINDOW:
            ref_end, end = len(ref), len(hyp)
        else:
            end = _safest_cut(ref_ids, hyp_ids, rough, start)
            ref_end = max(ref_start, max(rough[start:end]) + 1)
        piece = _align_short(ref_ids[ref_start:ref_end], hyp_ids[start:end])
        sources += [source + ref_start if source >= 0 else -1 for source in piece]
        ref_start = ref_end
    return sources


def word_errors(ref: Sequence[Hashable], hyp: Sequence[Hashable]) -> int:
    """Substitutions, deletions and insertions needed to turn `ref` into `hyp`."""
    return _levenshtein().distance(*_numbered(ref, hyp), score_hint=_FEW_EDITS)


def wer(refs: Iterable[Sequence[Hashable]], hyps: Iterable[Sequence[Hashable]]) -> float:
    """All word errors over all reference words (over 1, if there are none)."""
    errors = words = 0
    for ref, hyp in zip(refs, hyps, strict=True):
        errors += word_errors(ref, hyp)
        words += len(ref)
    return errors / max(words, 1)


@cache
def _levenshtein() -> ModuleType:
    from rapidfuzz.distance import Levenshtein  # Prediction aligns nothing, so it skips this.

    return Levenshtein


def _numbered(ref: Sequence[Hashable], hyp: Sequence[Hashable]) -> tuple[list[int], list[int]]:
    """Small numbers for words: rapidfuzz compares hashes, and unequal words can share one."""
    ids: dict[Hashable, int] = {}
    ref_ids = list(map(ids.setdefault, ref, count()))
    # Hypothesis words are never compared with each other, so the new ones can share a number.
    return ref_ids, list(map(ids.get, hyp, repeat(len(ref))))


def _fewest_edits(ref: list[int], hyp: list[int]) -> tuple[list[int], int, int]:
    """Some minimum-edit alignment, its edits, and how many of them are substitutions."""
    edits = _levenshtein().editops(ref, hyp, score_hint=_FEW_EDITS).as_list()
    sources = list(range(len(ref)))
    substitutions = 0
    for kind, position, _ in reversed(edits):
        if kind == "replace":
            substitutions += 1
        elif kind == "delete":
            del sources[position]
        else:
            sources.insert(position, -1)
    return sources, len(edits), substitutions


def _align_short(ref: list[int], hyp: list[int]) -> list[int]:
    sources, edits, substitutions = _fewest_edits(ref, hyp)
    # With the edits fixed, each further match takes the place of two substitutions.
    if substitutions < 2:
        return sources
    # So a substitution costs a little more than a gap, but never enough to buy another edit.
    gap = len(hyp) + 1
    least = _levenshtein().distance(ref, hyp, weights=(gap, gap, gap + 1))
    return sources if least == edits * gap + substitutions else _cheapest(ref, hyp, gap)


def _cheapest(ref: list[int], hyp: list[int], gap: int) -> list[int]:
    """The cheapest alignment when a gap costs `gap` and a substitution `gap + 1`."""
    # The table holds what is saved against all gaps, so that a gap adds nothing.
    match, substitution = 2 * gap, gap - 1
    table = [[0] * (len(ref) + 1)]
    for heard in hyp:
        row = [0]
        best = diagonal = 0
        for said, above in zip(ref, table[-1][1:], strict=True):
            diagonal += match if said == heard else substitution
            if diagonal > best:
                best = diagonal
            if above > best:
                best = above
            row.append(best)
            diagonal = above
        table.append(row)
    sources = [-1] * len(hyp)
    i, j = len(ref), len(hyp)
    while i and j:
        if table[j][i] == table[j][i - 1]:
            i -= 1
        elif table[j][i] == table[j - 1][i]:
            j -= 1
        else:
            i, j = i - 1, j - 1
            sources[j] = i
    return sources


def _safest_cut(ref: list[int], hyp: list[int], sources: list[int], start: int) -> int:
    """Where to end the piece that begins at `start`: after its longest late run of matches."""
    run = 0
    best = (0, start + _WINDOW)
    for index in range(start + _WINDOW // 4, start + _WINDOW):
        run = run + 1 if sources[index] >= 0 and ref[sources[index]] == hyp[index] else 0
        best = max(best, (run, index + 1))
    return best[1]
