"""Matrices and vectors as terms, and the stacking of like terms into one that holds them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from neurosim.explain.layout import CLOSES, OPENS
from neurosim.explain.terms import ATOM, Compound, Product, Quantity, Style, Term, factor
from neurosim.notation.runs import Run

T = TypeVar("T")
Table = Sequence[Sequence[T]]


@dataclass(frozen=True)
class Block(Quantity):
    """Its symbol is that of its first cell. A vector is a column."""

    cells: tuple[tuple[Quantity, ...], ...] = ()

    @classmethod
    def of(cls, cells: Table[Quantity]) -> Block:
        first = cells[0][0]
        rows = tuple(map(tuple, cells))
        return cls(runs=first.runs, value=0, sign=first.sign, by=first.by, cells=rows)

    @property
    def transposed(self) -> Block:
        runs = (*self.runs, Run("⊤", level="sup"))
        return replace(self, runs=runs, cells=tuple(zip(*self.cells, strict=True)))

    def binding(self, style: Style) -> int:
        return ATOM

    def quantities(self) -> Iterator[Quantity]:
        for row in self.cells:
            yield from row

    def write(self, style: Style) -> str:
        if style.shown is None:
            return self.symbol(style.form)
        rows = [[cell.write(style) for cell in row] for row in self.cells]
        if style.is_tex:
            end = r" \cr " if style.form == "markdown" else r" \\ "
            return rf"\begin{{bmatrix}} {end.join(' & '.join(row) for row in rows)} \end{{bmatrix}}"
        if style.form == "html":
            cells = "".join(f"<span>{cell}</span>" for row in rows for cell in row)
            columns = f"grid-template-columns:repeat({len(rows[0])},auto)"
            return f'<span class="matrix" style="{columns}">{cells}</span>'
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [f"[{'  '.join(map(str.rjust, row, widths))}]" for row in rows]
        return OPENS + "\n".join(lines) + CLOSES


@dataclass(frozen=True)
class BlockProduct(Product):
    """A row may break between its factors, which are wide."""

    sign: str = "×"  # or ⊙, for entry by entry

    def pieces(self, style: Style) -> list[str]:
        left, right = self.operands
        if style.shown is None and self.sign == "×":
            return [Product.write(self, style)]
        if isinstance(left, BlockProduct):
            first = left.pieces(style)
        else:
            first = [factor(left, style, first=True)]
        return [*first, f"{style.sign(self.sign)} {factor(right, style, first=False)}"]

    def write(self, style: Style) -> str:
        return " ".join(self.pieces(style))


def has_block(term: Term) -> bool:
    return isinstance(term, Block) or any(map(has_block, term.operands))


def stacked(terms: Table[Term]) -> Term | None:
    """One term for them all, or None unless they differ only in their quantities."""
    flat = [term for row in terms for term in row]
    first = flat[0]
    if all(term == first for term in flat):
        return first
    quantities = [[term for term in row if isinstance(term, Quantity)] for row in terms]
    if sum(map(len, quantities)) == len(flat):
        symbols = {(each.runs, each.by) for row in quantities for each in row}
        return Block.of(quantities) if len(symbols) == 1 and quantities[0][0].runs else None
    if not isinstance(first, Compound) or not all(_is_like(first, term) for term in flat):
        return None
    operands = [
        stacked([[term.operands[n] for term in row] for row in terms])
        for n in range(len(first.operands))
    ]
    found = tuple(each for each in operands if each is not None)
    if len(found) < len(operands):
        return None
    if isinstance(first, Product):
        return BlockProduct(found, "⊙" if all(map(has_block, found)) else "×")
    return replace(first, operands=found)


def _is_like(first: Compound, term: Term) -> bool:
    """Whether it is the same operation, on as many operands."""
    if not isinstance(term, Compound) or len(term.operands) != len(first.operands):
        return False
    return replace(term, operands=()) == replace(first, operands=())
