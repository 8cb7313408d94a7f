"""`python docs/pictures.py` runs the manual's code, and keeps each picture that a page shows.

The gallery's come from `examples/gallery.py`, and the chart of speeds from the benchmarks.
"""

import contextlib
import doctest
import io
import re
import shutil
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parent
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"(?ms)^(`{3,})([^\n`]*)\n(.*?)^\1$")


def shown_on(page):
    if page.name in ("gallery.md", "speed.md"):
        return []
    return re.findall(r"!\[.*\]\((?:docs/)?pictures/(.+)\)", page.read_text("utf-8"))


def run(page):
    names = {}
    for _, language, code in BLOCK.findall(page.read_text("utf-8")):
        if language in ("python", "pycon"):
            exec(doctest.script_from_examples(code) if language == "pycon" else code, names)


if __name__ == "__main__":
    for page in filter(shown_on, PAGES):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            with contextlib.redirect_stdout(io.StringIO()):
                run(page)
            for name in shown_on(page):
                shutil.copy(name, DOCS / "pictures" / name)
