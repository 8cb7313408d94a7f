"""The step player: one self-contained page, which plays a step on its diagram."""

import html
import json
import math
from importlib.resources import files
from string import Template

from neurosim import checks
from neurosim.drawing import diagram, views
from neurosim.drawing.figure import Figure
from neurosim.drawing.selection import LEGIBLE
from neurosim.errors import TooLargeError
from neurosim.explain.document import words
from neurosim.explain.frames import Frames
from neurosim.explain.solution import introduction, outline, title_of
from neurosim.explain.terms import Line, Style
from neurosim.explain.working import Working
from neurosim.training.step import Step

MAX_PARTS = 200  # connections, and neurons


def page(step: Step, digits: int = 4, notation: str | None = None) -> str:
    plan = step.before.plan
    if max(len(plan.connections), plan.size) > MAX_PARTS:
        raise TooLargeError(
            f"the player takes up to {MAX_PARTS} connections and neurons, and this network has "
            f"{len(plan.connections):,} and {plan.size:,}: "
            "use a smaller one, or explain(about='Y1')"
        )
    working, style = (
        Working(step, notation, math.inf),
        Style("html", checks.whole(digits, "digits", high=15)),
    )
    labels = "values" if len(plan.connections) <= LEGIBLE else None  # the script rewrites them
    light, dark = (
        diagram.draw(
            views.of_network(step.before),
            None,
            {"elide": False, "grids": False, "labels": labels, "theme": theme},
        )
        for theme in ("light", "dark")
    )
    solution = [f"<p>{words(prose, 'html')}</p>" for prose in introduction(working, plan.declared)]
    for section in outline(working, set(range(plan.size)), None, math.inf, asked=set(plan.inputs)):
        solution.append(f"<h2>{html.escape(section.title)}</h2>")
        solution += [_line(line, style) for line in section.lines if isinstance(line, Line)]
    folder = files(__package__)
    return Template((folder / "player.html").read_text("utf-8")).substitute(
        title=html.escape(title_of(step)),
        style=(folder / "player.css").read_text("utf-8"),
        dark=_recolouring(light.figure, dark.figure),
        svg=light.svg,
        solution="\n".join(solution),
        frames=json.dumps(list(Frames(working, digits))).replace("<", r"\u003c"),
        script=(folder / "player.js").read_text("utf-8"),
    )


def embedded(page: str) -> str:
    """The page in a frame of its own, for a notebook or a Sphinx page."""
    return (
        f'<iframe title="Step player" sandbox="allow-scripts" srcdoc="{html.escape(page)}" '
        'style="width:100%;height:680px;border:1px solid #8886;border-radius:6px"></iframe>'
    )


def _line(line: Line, style: Style) -> str:
    sides = (
        " ".join(f"<span>{'' if n else '= '}{p}</span>" for n, p in enumerate(side))
        for side in line.sides(style)
    )
    remark = f" <small>({line.remark})</small>" if line.remark else ""
    remark += f" <small>{line.because(style)}</small>" if line.reasons else ""
    key, subject = line.subject.symbol("text"), line.subject.symbol("html")
    return f'<div class="line" data-key="{key}">{subject} {" ".join(sides)}{remark}</div>'


def _recolouring(light: Figure, dark: Figure) -> str:
    """CSS that turns the light diagram into the dark one."""

    return "".join(
        f'[{paint}="{old}"]{{{paint}:{new}}}'
        for old, new in dict(zip(light.colours(), dark.colours(), strict=True)).items()
        for paint in ("fill", "stroke")
    )
