"""English numerals as they are said. Every function takes digits and returns spaced words."""

from functools import cache, lru_cache
from typing import Any

# Sign: (unit, units, hundredth, hundredths).
CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "€": ("euro", "euros", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "₹": ("rupee", "rupees", "paisa", "paise"),
    "¥": ("yen", "yen", "sen", "sen"),
}
_MOST_DIGITS = 15  # Hundreds of trillions. Anything longer is read digit by digit.


@cache
def _engine() -> Any:
    from unicode_rbnf import RbnfEngine  # Text without digits never pays for the import.

    return RbnfEngine.for_language("en")


@lru_cache(maxsize=1 << 14)
def _spell(value: int, rules: str = "cardinal") -> str:
    spelled = _engine().format_number(value, ruleset_names=[f"spellout-{rules}"]).text
    return spelled.replace("-", " ").replace(",", "")


def one_by_one(digits: str) -> str:
    return " ".join([_spell(int(digit)) for digit in digits if digit.isdigit()])


def quantity(written: str) -> str:
    """`1,500.25` as "one thousand five hundred point two five"."""
    whole, *fractions = written.replace(",", "").split(".")
    said = _spell(int(whole)) if 0 < len(whole) <= _MOST_DIGITS else one_by_one(whole)
    return " point ".join([said, *map(one_by_one, fractions)])


def number(written: str) -> str:
    """A number with nothing round it to say what it is: a count, a year, a flight or a code."""
    if not written.isdigit():
        return quantity(written)
    if written[0] == "0":
        if len(written) == 4 and written[1] != "0" and written[2] < "6":
            return "oh " + clock(written[1], written[2:], on_the_hour="hundred")
        return _pair(written) if len(written) == 2 else one_by_one(written)
    if len(written) == 4 and "1010" <= written < "2100":
        return _spell(int(written), "numbering-year")
    # Postcodes, telephone and account numbers are long and not round.
    return one_by_one(written) if len(written.rstrip("0")) > 4 else quantity(written)


def ordinal(written: str) -> str:
    digits = written.replace(",", "")
    return _spell(int(digits), "ordinal") if len(digits) <= _MOST_DIGITS else one_by_one(digits)


def plural(digits: str) -> str:
    """`1990` as "nineteen nineties"."""
    said = number(digits)
    if said.endswith("y"):
        return said[:-1] + "ies"
    return said + ("es" if said.endswith("x") else "s")


def clock(hour: str, minute: str, second: str | None = None, *, on_the_hour: str) -> str:
    """`on_the_hour` is what is said in place of `:00`."""
    if second and second != "00":
        return f"{quantity(hour)} {_pair(minute)} {_pair(second)}"
    return f"{quantity(hour)} {on_the_hour if minute == '00' else _pair(minute)}"


def money(sign: str, amount: str, scale: str | None) -> str:
    """`$5.50` as "five dollars fifty cents"; `$5 million` as "five million dollars"."""
    unit, units, hundredth, hundredths = CURRENCIES[sign]
    whole, _, cents = amount.partition(".")
    if scale or len(cents) not in (0, 2):
        return f"{quantity(amount)} {scale or ''} {units}"
    large = f"{quantity(whole or '0')} {unit if whole == '1' else units}"
    if not cents.strip("0"):
        return large
    small = f"{quantity(cents)} {hundredth if cents == '01' else hundredths}"
    return f"{large} {small}" if whole.strip("0") else small


def _pair(digits: str) -> str:
    if digits == "00":
        return "zero zero"
    return ("oh " if digits[0] == "0" else "") + quantity(digits)
