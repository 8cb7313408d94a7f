"""The characters that maths may hold beyond ASCII, by their names in TeX."""

import unicodedata


def _greek(letter: str) -> str:
    """Its name in TeX, from its name in Unicode, which spells lambda without a b."""
    word = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    return word.capitalize() if letter.isupper() else word


# Where two names give one character, the later is the one that is written.
CHARACTERS = {
    "sum": "Σ",
    "prod": "Π",
    "to": "→",
    "leq": "≤",
    "geq": "≥",
    "neq": "≠",
    "dots": "…",
    **{_greek(letter): letter for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"},
    "varepsilon": "ε",
    "varphi": "φ",
    "vartheta": "ϑ",
    "varsigma": "ς",
    "ell": "ℓ",
    "partial": "∂",
    "nabla": "∇",
    "infty": "∞",
    "prime": "′",
    "top": "⊤",
    "ast": "∗",
    "cdot": "·",
    "times": "×",
    "odot": "⊙",
    "pm": "±",
    "ldots": "…",
    "rightarrow": "→",
    "le": "≤",
    "ge": "≥",
    "ne": "≠",
    "approx": "≈",
    "in": "∈",
    "sim": "∼",
    "mid": "∣",
}
NAMES = {char: name for name, char in CHARACTERS.items()}

ACCENTS = {
    "widehat": "\u0302",
    "widetilde": "\u0303",
    "overline": "\u0304",
    "hat": "\u0302",
    "tilde": "\u0303",
    "bar": "\u0304",
    "dot": "\u0307",
    "ddot": "\u0308",
    "check": "\u030c",
    "acute": "\u0301",
    "grave": "\u0300",
    "breve": "\u0306",
    "vec": "\u20d7",
}
ACCENT_NAMES = {char: name for name, char in ACCENTS.items()}

MINUS = "−"
