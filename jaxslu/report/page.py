"""The report as one self-contained HTML page, without scripts."""

import itertools
from collections.abc import Sequence
from typing import Any

import jinja2

from jaxslu.report.blocks import Block
from jaxslu.report.figures import draw


def render_page(title: str, blocks: Sequence[Block], settings: dict[str, Any]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("jaxslu.report", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Neighbouring blocks of one kind share a section, so that charts sit side by side.
    sections = [(kind.__name__, list(group)) for kind, group in itertools.groupby(blocks, type)]
    return environment.get_template("page.html").render(
        title=title, sections=sections, settings=settings, draw=draw
    )
