"""Numbers as tables show them."""

from jaxslu.report.verdict import Gain


def percent(value: float | None, places: int = 2) -> str:
    return "-" if value is None else f"{100 * value:.{places}f}"


def gain_cells(found: Gain) -> list[str]:
    """A gain in points, and its interval."""
    gain, low, high = (x if x is None else f"{100 * x:+.2f}" for x in found.values())
    return [str(gain), f"[{low}, {high}]" if low else "-"]
