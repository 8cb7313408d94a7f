"""The step player: a page that plays a step on its diagram, beside its worked solution."""

import math
from dataclasses import replace
from typing import Any

from neurosim.drawing import embedding
from neurosim.drawing.options import Options
from neurosim.errors import InvalidValueError, TooLargeError
from neurosim.explain import as_html
from neurosim.explain.introduction import conventions, introduction, title_of
from neurosim.explain.outline import Outline
from neurosim.explain.sections import Section
from neurosim.explain.solution import working_for
from neurosim.explain.working import Working
from neurosim.pages import page as pages
from neurosim.pages.frames import Frame, Frames
from neurosim.pages.stage import Stage
from neurosim.training.step import Step

MAX_PARTS = 200  # connections, and neurons
WIDE = 2.4  # a diagram that is so much wider than it is high goes above its solution
OPTIONS = ("digits", "notation", "theme", "labels", "direction", "captions", "colours")
OPENING = Frame("Press Play, or step through with the arrow keys.")


def page(step: Step, **given: Any) -> str:
    plan = step.before.plan
    if others := given.keys() - set(OPTIONS):
        raise InvalidValueError(
            f"the player takes {', '.join(OPTIONS)}, and not {min(others)}: for a page with the "
            "solution alone, use explain(...).save"
        )
    if max(len(plan.connections), plan.size) > MAX_PARTS:
        raise TooLargeError(
            f"the player takes up to {MAX_PARTS} connections and neurons, and this step has "
            f"{len(plan.connections):,} and {plan.size:,}: "
            "use a smaller one, or explain(about='Y1')"
        )
    options = Options.of({"digits": 4} | given)
    working = working_for(step, options.notation, options.digits, math.inf)
    phases = Frames(working).phases()
    frames = [OPENING]
    jumps = {}
    for name, phase in phases.items():
        jumps[name] = len(frames)
        frames += phase

    stage = Stage(step, frames, options)
    data = {
        "bounds": stage.bounds(),
        "smallest": stage.smallest_text(),
        "frames": [stage.show(frame) for frame in frames],
    }
    dark = ""
    if options.theme is None:
        in_the_dark = Stage(step, frames, replace(options, theme="dark"))
        for frame in frames:
            in_the_dark.show(frame)
        dark = embedding.recolouring(embedding.colour_pairs(stage.colours, in_the_dark.colours))
    solution = as_html.body(_sections(working, phases.get("Update", [])), options.digits)
    (left, right), (top, bottom) = stage.bounds()
    shape = "wide" if right - left > WIDE * (bottom - top) else "tall"
    body = (
        f'<div id="diagram" class="{shape}">{stage.picture}</div>\n'
        '<p id="say" aria-live="polite"></p>\n'
        f'<section id="solution" aria-label="Worked solution" tabindex="0">\n'
        f"{solution}\n</section>\n{pages.controls(jumps)}"
    )
    return pages.assemble(
        "player",
        title=title_of(step),
        body=body,
        data=data,
        theme=options.theme,
        style=as_html.style_sheet("maths.css"),
        dark=dark,
    )


def _sections(working: Working, updates: list[Frame]) -> list[Section]:
    """Each weight's change stands just above its new value, so that both can be in view."""
    of, plan = working.of, working.plan
    opening = introduction(of, plan.declared, conventions(of))
    sections = Outline(working, asked=plan.inputs).sections(with_weights=False)
    if updates:
        weights = Section("New weights", lines=[line for frame in updates for line in frame.lines])
        sections = [*sections, weights]
    return [Section(title_of(working.step), opening, is_major=True), *sections]
