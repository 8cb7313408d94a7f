"""What both kinds of page have in common. Each is one file, which fetches nothing."""

import html
import json
from importlib.resources import files
from string import Template


def resource(name: str) -> str:
    return (files(__package__) / name).read_text("utf-8")


def assemble(
    kind: str,
    *,
    title: str,
    body: str,
    data: object,
    theme: str | None,
    style: str = "",
    dark: str = "",
) -> str:
    """`kind` names the page's own style sheet and script. `dark` is style for a dark theme."""
    dark += resource("dark.css")
    themes = {None: f"@media (prefers-color-scheme: dark) {{\n{dark}\n}}", "dark": dark}
    return Template(resource("page.html")).substitute(
        title=html.escape(title),
        style=style + resource("page.css") + resource(f"{kind}.css") + themes.get(theme, ""),
        body=body,
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c"),
        script=resource("controls.js") + resource(f"{kind}.js"),
    )


def controls(jumps: dict[str, int]) -> str:
    buttons = "".join(
        f'<button data-frame="{frame}" title="{name} ({name[0].lower()})">{name}</button>'
        for name, frame in jumps.items()
    )
    return Template(resource("controls.html")).substitute(jumps=buttons)
