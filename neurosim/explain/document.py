"""`Document`: headings, prose, equations, tables and figures, in any form."""

import base64
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from neurosim.drawing.diagram import Diagram
from neurosim.explain import as_html, as_markdown, as_tex, as_text
from neurosim.explain.sections import Section
from neurosim.system import FilePath, suffix_of, write_file

FORMATS = ("txt", "md", "tex", "html")


@dataclass(repr=False)
class Document:
    """A worked solution, a handout or a table. It prints as text, and shows maths in a notebook.

    Attributes:
        title: Its heading.
        sections: Its parts in order, each with a title, prose, lines of working, a table or a
            figure.
        digits: The decimals that its numbers have.
    """

    title: str
    sections: list[Section]
    digits: int

    @property
    def _all(self) -> list[Section]:
        if self.sections and self.sections[0].is_major:  # each part has a title of its own
            return self.sections
        return [Section(self.title, is_major=True), *self.sections]

    @property
    def text(self) -> str:
        """Plain text, with no figure."""
        return as_text.text(self._all, self.digits)

    @property
    def markdown(self) -> str:
        """Markdown whose equations render on GitHub, and with KaTeX or MathJax."""
        return as_markdown.markdown(self._all, self.digits, _embedded)

    @property
    def html(self) -> str:
        """One page that fetches nothing, and prints on A4."""
        return as_html.page(self.title, self._all, self.digits)

    @property
    def latex_body(self) -> str:
        """LaTeX for a document of your own, which loads amsmath, array, booktabs, longtable and,
        for a figure, tikz."""
        return as_tex.body(self._all, self.digits)

    @property
    def latex(self) -> str:
        """A whole LaTeX document, on A4 or, for a wide table, on wider paper."""
        return as_tex.document(self._all, self.digits)

    def save(self, path: FilePath) -> None:
        """Write a .txt, .md, .tex or .html file. GitHub shows no picture that is inside a Markdown
        file, so those of exam.md go beside it: exam-figure-1.svg, and so on."""
        match suffix_of(path, FORMATS):
            case "txt":
                write_file(path, self.text + "\n")
            case "tex":
                write_file(path, self.latex)
            case "html":
                write_file(path, self.html)
            case "md":
                self._save_markdown(Path(path))

    def _save_markdown(self, path: Path) -> None:
        pictures: dict[str, str] = {}

        def beside(diagram: Diagram) -> str:
            name = f"{path.stem}-figure-{len(pictures) + 1}.svg"
            pictures[name] = diagram.svg
            return quote(name)

        write_file(path, as_markdown.markdown(self._all, self.digits, beside))
        for name, svg in pictures.items():
            write_file(path.with_name(name), svg)

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.markdown


def _embedded(diagram: Diagram) -> str:
    return "data:image/png;base64," + base64.b64encode(diagram.render("png")).decode()
