"""Users' text in LaTeX, for TikZ pictures and worked solutions alike."""

from neurosim.notation.characters import NAMES

_ESCAPES = {
    **{char: "\\" + char for char in "#$%&_{} "},
    **{char: "{" + char + "}" for char in "-,[]*"},  # no ligature, and no argument of \\
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    "−": r"\textminus{}",
    "²": r"\textsuperscript{2}",
    **{char: rf"\ensuremath{{\{name}}}" for char, name in NAMES.items()},
    "′": r"\ensuremath{'}",
}

# pdfLaTeX stops at a character that it has no glyph for. This shows its code point instead.
GLYPH = (
    r"\providecommand\nsglyph[2]{\ifdefined\Umathchar#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else[U+#2]\fi\fi}"
)


def escape(text: str) -> str:
    """Text that LaTeX, with T1 fonts and `GLYPH` defined, shows as typed."""
    return "".join(map(_escaped, text))


def _escaped(char: str) -> str:
    if char in _ESCAPES:
        return _ESCAPES[char]
    return char if char.isascii() else rf"\nsglyph{{{char}}}{{{ord(char):04X}}}"
