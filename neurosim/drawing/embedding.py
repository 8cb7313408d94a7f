"""Pictures and pages within someone else's page, such as a notebook, whose theme they follow."""

import base64
import html

# A picture or a frame takes its light or dark from the element that holds it. These are the marks
# that Jupyter, VS Code, Colab and Sphinx's themes put on a dark page.
DARK = '[data-jp-theme-light="false"],[data-theme="dark"],[theme="dark"],.vscode-dark'
STYLE = (
    "<style>.neurosim{color-scheme:light}"
    f":is({DARK}) .neurosim{{color-scheme:dark}}"
    '@media (prefers-color-scheme:dark){[data-theme="auto"] .neurosim{color-scheme:dark}}'
    "iframe.neurosim+img.neurosim{display:none}</style>"
)


def recolouring(pairs: dict[str, str]) -> str:
    """CSS that turns each light colour into its dark one."""
    return "".join(
        f'[{paint}="{light}"]{{{paint}:{dark}}}'
        for light, dark in pairs.items()
        if light != dark
        for paint in ("fill", "stroke")
    )


def colour_pairs(light: list[str], dark: list[str]) -> dict[str, str]:
    """From each use of a colour in the two themes. If uses disagree, the first decides."""
    return dict(zip(reversed(light), reversed(dark), strict=True))


def with_a_dark_side(svg: str, pairs: dict[str, str]) -> str:
    style = f"<style>@media (prefers-color-scheme:dark){{{recolouring(pairs)}}}</style>"
    return svg.replace("</desc>", f"</desc>{style}", 1)


def image(svg: str, description: str) -> str:
    """An image is all that a notebook shows until it is trusted."""
    address = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    alt = html.escape(description)
    return f'<img class="neurosim" src="{address}" alt="{alt}" style="max-width:100%;height:auto">'


def frame(page: str, title: str, width: str = "100%") -> str:
    """An image that follows it shows only where frames are taken out."""
    look = f"width:{html.escape(width)};max-width:100%;height:min(720px,92vh);min-height:420px"
    return (
        f'<iframe class="neurosim" title="{html.escape(title)}" sandbox="allow-scripts" '
        f'allow="fullscreen *" style="{look};box-sizing:border-box;border:1px solid #8886;'
        f'border-radius:6px" srcdoc="{html.escape(page)}"></iframe>'
    )
