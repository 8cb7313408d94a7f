"""The step player: one self-contained page, which plays a step on its diagram."""

import html
import json
import math
from importlib.resources import files
from string import Template

from neurosim.drawing import diagram, views
from neurosim.drawing.figure import Figure
from neurosim.drawing.selection import LEGIBLE
from neurosim.errors import TooLargeError
from neurosim.explain import as_html
from neurosim.explain.frames import Frames
from neurosim.explain.introduction import conventions, introduction, title_of
from neurosim.explain.outline import Outline
from neurosim.explain.sections import Section
from neurosim.explain.solution import working_for
from neurosim.notation.notation import NotationLike
from neurosim.training.step import Step

MAX_PARTS = 200  # connections, and neurons


def page(step: Step, digits: int = 4, notation: NotationLike = None) -> str:
    plan = step.before.plan
    if max(len(plan.connections), plan.size) > MAX_PARTS:
        raise TooLargeError(
            f"the player takes up to {MAX_PARTS} connections and neurons, and this network has "
            f"{len(plan.connections):,} and {plan.size:,}: "
            "use a smaller one, or explain(about='Y1')"
        )
    working = working_for(step, notation, digits, math.inf)
    labels = "values" if len(plan.connections) <= LEGIBLE else None  # the script rewrites them
    light, dark = (
        diagram.draw(
            views.of_network(step.before),
            None,
            {
                "elide": False,
                "grids": False,
                "labels": labels,
                "theme": theme,
                "notation": notation,
            },
        )
        for theme in ("light", "dark")
    )
    opening = Section("", introduction(working.of, plan.declared, conventions(working.of)))
    sections = [opening, *Outline(working, asked=plan.inputs).sections()]
    folder = files(__package__)
    return Template((folder / "player.html").read_text("utf-8")).substitute(
        title=html.escape(title_of(step)),
        style=as_html.style_sheet("maths.css") + as_html.style_sheet("player.css"),
        dark=_recolouring(light.figure, dark.figure),
        svg=light.svg,
        solution=as_html.body(sections, digits),
        frames=json.dumps(list(Frames(working, digits))).replace("<", r"\u003c"),
        script=(folder / "player.js").read_text("utf-8"),
    )


def embedded(page: str) -> str:
    """The page in a frame of its own, for a notebook or a Sphinx page."""
    return (
        f'<iframe title="Step player" sandbox="allow-scripts" srcdoc="{html.escape(page)}" '
        'style="width:100%;height:680px;border:1px solid #8886;border-radius:6px"></iframe>'
    )


def _recolouring(light: Figure, dark: Figure) -> str:
    """CSS that turns the light diagram into the dark one."""

    return "".join(
        f'[{paint}="{old}"]{{{paint}:{new}}}'
        for old, new in dict(zip(light.colours(), dark.colours(), strict=True)).items()
        for paint in ("fill", "stroke")
    )
