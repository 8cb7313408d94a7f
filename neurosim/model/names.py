"""Default names: X1, Z1, Y1 and so on."""

from bisect import bisect_left, insort
from collections.abc import Container

MOST_DIGITS = 9  # a longer number is past any default name, and is not worth reading


class Numbering:
    """Finds the first free name from some number on, without trying every taken one each time.

    Each number below `frontier` is either taken or listed in `gaps`.
    """

    def __init__(self, letter: str, taken: Container[str]) -> None:
        self.letter = letter
        self.taken = taken
        self.frontier = 1
        self.gaps: list[int] = []

    def first_free(self, start: int) -> str:
        name = f"{self.letter}{start}"
        if name not in self.taken:
            return name
        place = bisect_left(self.gaps, start)
        while True:
            if place == len(self.gaps):
                self.gaps.append(self.frontier)
                self.frontier += 1
            name = f"{self.letter}{self.gaps[place]}"
            if name in self.taken:
                del self.gaps[place]
            elif self.gaps[place] < start:
                place += 1
            else:
                return name

    def release(self, name: str) -> None:
        """Say that a name is about to become free."""
        digits = name.removeprefix(self.letter)
        is_numbered = digits != name and digits.isdecimal() and len(digits) <= MOST_DIGITS
        if is_numbered and int(digits) < self.frontier:
            insort(self.gaps, int(digits))
