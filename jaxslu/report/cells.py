"""Numbers as tables show them."""

from jaxslu.report.verdict import Gain


def percent(value: float | None, places: int = 2) -> str:
    return "-" if value is None else f"{100 * value:.{places}f}"


def gain_cells(found: Gain) -> list[str]:
    """A gain in points, and its interval."""
    gain, low, high = (f"{100 * value:+.2f}" for value in found.values())
    return [gain, f"[{low}, {high}]"]
