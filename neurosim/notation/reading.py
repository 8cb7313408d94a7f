"""Reads a label: text, with maths between dollars.

Maths is taken apart into runs, and only the runs are ever written again. So nothing that a user
types reaches TeX as a command.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from neurosim import checks
from neurosim.errors import InvalidValueError, TooLargeError
from neurosim.notation.characters import ACCENTS, CHARACTERS, MINUS
from neurosim.notation.runs import Level, Run, Runs, at_level, merged, plain

LONGEST = 200  # characters

# As in Pandoc, "$5 or $6" is no maths: dollars hug their maths, and no digit follows the last.
MATHS = re.compile(r"(?<!\\)\$(?=\S)((?:[^$\\]|\\.)*?)(?<=\S)\$(?!\d)")

UPRIGHT = ("mathrm", "text", "textrm", "operatorname", "mathsf")
FONTS = (*UPRIGHT, "mathit", "mathcal", "mathbf", "boldsymbol", "bm")
BOLD = ("mathbf", "boldsymbol", "bm")
WORDS = ("exp", "log", "ln", "tanh", "sin", "cos", "max", "min", "arg", "sgn")
SPACES = (",", ";", ":", " ", "quad")
LEVELS: dict[str, Level] = {"_": "sub", "^": "sup"}
TYPESET_AS = {"-": MINUS, "'": "′", "*": "∗", "~": " "}


def checked(label: object, what: str) -> str | None:
    """A label that can be read, or None."""
    if label is None:
        return None
    text = checks.name(label, what)
    try:
        of_label(text)
    except InvalidValueError as error:
        raise InvalidValueError(f"{what} cannot be {text!r}: {error}") from None
    return text


@lru_cache(maxsize=4096)
def of_label(label: str) -> Runs:
    r"""Its text and its maths, as runs.

    >>> [(run.text, run.level) for run in of_label(r"from $w_{jk}$")]
    [('from ', 'base'), ('w', 'base'), ('jk', 'sub')]
    """
    if len(label) > LONGEST:
        raise TooLargeError(f"a label has at most {LONGEST} characters, not {len(label):,}")
    runs: list[Run] = []
    for n, part in enumerate(MATHS.split(label)):
        is_maths = n % 2 == 1  # text and maths take turns
        runs += of_maths(part) if is_maths else plain(part.replace(r"\$", "$"))
    if not any(run.text.strip() for run in runs):
        raise InvalidValueError("it would show nothing")
    return merged(runs)


def has_maths(label: str) -> bool:
    return bool(MATHS.search(label))


@lru_cache(maxsize=4096)
def of_maths(maths: str) -> Runs:
    from pylatexenc import latexwalker

    walker = latexwalker.LatexWalker(maths, _commands(), tolerant_parsing=False)
    try:
        return merged(map(_spaced, _sequence(walker.get_latex_nodes()[0])))
    except latexwalker.LatexWalkerError as error:
        reason = getattr(error, "msg", "") or "it ends too soon"
        raise InvalidValueError(f"its maths cannot be read: {reason}") from None
    except RecursionError:
        raise TooLargeError("its braces are nested too deeply") from None


def _spaced(run: Run) -> Run:
    is_an_operator = run.level == "base" and run.text in ("=", "+", "≈", "≤", "≥", "→")
    return run._replace(text=f" {run.text} ") if is_an_operator else run


@cache
def _commands() -> Any:
    """Tells the parser which commands take an argument."""
    from pylatexenc import macrospec

    commands = macrospec.LatexContextDb()
    with_one = [macrospec.MacroSpec(name, "{") for name in (*ACCENTS, *FONTS)]
    commands.add_context_category("labels", macros=with_one)
    commands.set_unknown_macro_spec(macrospec.MacroSpec(""))
    commands.set_unknown_environment_spec(macrospec.EnvironmentSpec(""))
    return commands


def _sequence(nodes: list[Any]) -> list[Run]:
    """A _ or a ^ lowers or raises the one thing that follows it."""
    runs: list[Run] = []
    level: Level = "base"
    for atom in _atoms(nodes):
        if isinstance(atom, str):
            level = LEVELS[atom]
        else:
            runs += at_level(atom, level)
            level = "base"
    if level != "base":
        raise InvalidValueError("nothing follows its last _ or ^")
    return runs


def _atoms(nodes: list[Any]) -> Iterator[Runs | str]:
    for node in nodes:
        if hasattr(node, "chars"):
            for char in re.findall(r"\S[\u0300-\u036f\u20d7]*", node.chars):
                yield char if char in LEVELS else (_character(char),)
        elif hasattr(node, "macroname"):
            yield _command(node)
        elif getattr(node, "delimiters", None) == ("{", "}"):
            yield tuple(_sequence(node.nodelist))
        else:
            raise InvalidValueError(f"its maths cannot hold {node.latex_verbatim()!r}")


def _character(char: str) -> Run:
    """Small letters and Latin capitals are italic, as in TeX."""
    char = unicodedata.normalize("NFD", TYPESET_AS.get(char, char))
    letter = char[0]  # any accents follow it
    return Run(char, italic=letter.islower() or (letter.isascii() and letter.isalpha()))


def _command(node: Any) -> Runs:
    name = node.macroname
    if name in CHARACTERS:
        return (_character(CHARACTERS[name]),)
    if name in WORDS or name in tuple("_{}$%&#"):
        return plain(name)
    if name in SPACES:
        return plain(" ")
    if name in ("left", "right", "!"):
        return ()
    if name not in ACCENTS and name not in FONTS:
        raise InvalidValueError(
            f"\\{name} is not among the letters, Greek, accents, subscripts and superscripts that "
            "its maths may hold"
        )
    given = node.nodeargd.argnlist[0] if node.nodeargd else None
    if name.startswith("text") and given and hasattr(given, "nodelist"):
        return plain(re.sub(r"\\([_{}$%&#])", r"\1", given.latex_verbatim()[1:-1]))
    inside = merged(_sequence([given])) if given else ()
    if not inside:
        raise InvalidValueError(f"nothing follows its \\{name}")
    if name in ACCENTS:
        first, *rest = inside
        return first._replace(text=first.text[0] + ACCENTS[name] + first.text[1:]), *rest
    bold = name in BOLD
    upright = name in (*UPRIGHT, "mathbf")
    return tuple(
        run._replace(italic=run.italic and not upright, bold=run.bold or bold) for run in inside
    )
