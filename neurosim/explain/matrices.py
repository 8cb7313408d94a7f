"""A solution in matrix form. Each line stacks the lines of a layer's neurons or weights, so it has
the same numbers, and is true if they are."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise

from neurosim.errors import TooLargeError, WiringError
from neurosim.explain.blocks import Block, BlockProduct, Table, stacked
from neurosim.explain.layout import width_of
from neurosim.explain.lines import Line
from neurosim.explain.outline import Outline
from neurosim.explain.terms import Call, Quantity, Sum, Term, total
from neurosim.model import layers
from neurosim.model.plan import Link, Links, Snapshot
from neurosim.notation.notation import NEURON, WEIGHT, filled
from neurosim.notation.runs import Run, Runs, at_level, letters, of_name, plain, scripted
from neurosim.symbols import SLOPE, OfNeuron, Symbols
from neurosim.training.step import Step

WIDEST = 8  # neurons in a layer
ROOM = 72  # characters


class LayerSymbols(Symbols):
    """All of a layer's neurons, or weights, have one symbol: the notation's letter in bold, with
    the layer's number above it."""

    def _of_layer(self, template: str, letter: Runs, i: int) -> Runs:
        blanks = dict.fromkeys((*NEURON, *WEIGHT), plain("1")) | {"name": letter, "letter": letter}
        base = scripted(filled(template, blanks))[0].base
        is_one_letter = len(letters(base)) == 1
        return (*(run._replace(bold=is_one_letter) for run in base), *self._above(i))

    def _above(self, i: int) -> Runs:
        return (Run(f"({self.layer(i)})", level="sup"),)

    def of(self, what: OfNeuron, i: int) -> Runs:
        is_an_input = what == "signal" and self.plan.roles[i] == "input"
        template = self.notation.input if is_an_input else getattr(self.notation, what)
        runs = self._of_layer(template, self.letter(i), i)
        if what == "target":  # only one layer has targets, so they need no number
            runs = runs[:-1]
        return (*runs, *self.when(i))

    def marked(self, letter: str, i: int) -> Runs:
        if letter == SLOPE:
            return (*of_name("f"), *plain("′("), *self.of("net", i), *plain(")"))
        return (*of_name(letter), *self._above(i), *self.when(i))

    def weight(self, link: Link) -> Runs:
        template = self.weight_template
        if link.is_bias:
            template = self.notation.bias or ("θ" if self.notation.threshold else "b")
        return self._of_layer(template, of_name(self.weight_letter(link)), link.receiver)

    def as_index(self, link: Link) -> Runs:
        *letter, above = self.weight(link)
        return (above, *at_level(tuple(letter), "sub"))


def check_layered(step: Step) -> None:
    """Refuse a step that has no matrix form."""
    plan = step.own_plan
    frozen = step.before.state.frozen
    layers.to_matrices(Snapshot(plan, step.before.state), "receivers")
    if (widest := max(map(len, plan.layers))) > WIDEST:
        raise TooLargeError(
            f"a page has room for layers of {WIDEST} neurons, and not of {widest:,}"
        )
    if plan.has_ties or not (step.learning.is_delta_times_x or step.purpose == "forward"):
        why = "it has tied weights" if plan.has_ties else "its rule's correction is not δ x"
        raise WiringError(f"this step has no matrix form, since {why}: leave matrix=True out")
    for senders, layer in pairwise(plan.layers):
        weights = [link.parameter for i in layer for link in plan.incoming(i)]
        biases = plan.biases.parameters[layer]
        lacks_connections = len(weights) < len(senders) * len(layer)
        is_partly_frozen = len(set(frozen[weights])) > 1 or len(set(frozen[biases])) > 1
        mixes_activations = len({plan.activations[i] for i in layer}) > 1
        if lacks_connections or is_partly_frozen or mixes_activations:
            raise WiringError(
                f"the layer of {plan.names[layer[0]]} lacks connections, is partly frozen or mixes "
                "activations, so it has no matrix form: leave matrix=True out"
            )


def _shown_as(name: str, vector: Term) -> Call:
    """A function of a vector. It is only printed: the numbers come from the entries' own lines."""
    return Call((vector,), name, lambda _: math.nan)


def _over_a_vector(term: Sum | Call) -> Term | None:
    """Or None, if the outputs take different branches. A batch's losses stay as they are."""
    parts = term.operands
    if all(isinstance(part, Quantity) and part.kind == "loss" for part in parts):
        return term
    signs = set(term.signs) if isinstance(term, Sum) else {1}
    vector = stacked([[part] for part in parts])
    if vector is None or len(signs) > 1:
        return None
    whole = _shown_as(term.name if isinstance(term, Call) else "sum", vector)
    return whole if signs == {1} else -whole


class MatrixOutline(Outline):
    """The usual outline, with one line for a whole layer."""

    def for_neurons(
        self, neurons: list[int], lines: Callable[[int], list[Line]]
    ) -> list[Line | str]:
        found: list[Line | str] = []
        for layer in dict.fromkeys(self._layer(i) for i in neurons):
            found += self._stack([[lines(i)] for i in layer], partial(self._of_neurons, layer))
        return found

    def for_weights(self, links: Links, lines: Callable[[Link], list[Line]]) -> list[Line | str]:
        found: list[Line | str] = []
        groups = dict.fromkeys((self._layer(link.receiver), link.is_bias) for link in links)
        for layer, are_biases in groups:
            rows = [[self.plan.biases[i]] if are_biases else self.plan.incoming(i) for i in layer]
            formula = partial(self._of_weights, rows[0][0])
            found += self._stack([[lines(link) for link in row] for row in rows], formula)
        return found

    def for_all(self, lines: list[Line]) -> list[Line | str]:
        """A sum or a maximum over the outputs is that of a vector."""
        found: list[Line | str] = []
        are_several = len(self.step.own_plan.outputs) > 1
        for line in lines:
            term = line.formula
            if isinstance(term, Sum | Call) and are_several:
                term = _over_a_vector(term)
            found.append(self._printed(replace(line, formula=term), [line]))
        return found

    def _printed(self, line: Line, entries: list[Line]) -> Line:
        """Numbers that would not fit on a page are left out."""
        if line.formula is None and entries[0].formula is not None:
            line = replace(line, remark="worked entry by entry")
        line = self.of.sheet.printed(line, entries)
        pieces = [piece for side in line.sides("text")[1:-1] for piece in side]
        return replace(line, shown=None) if max(map(width_of, pieces), default=0) > ROOM else line

    def _stack(
        self, cells: Table[list[Line]], own: Callable[[Quantity, Term | None], Term | None]
    ) -> list[Line]:
        """Stack the first line of every cell, then the second, and so on. If some have more lines
        than others, only the last are stacked. `own` may give another formula than stacking does.
        """
        counts = {len(cell) for row in cells for cell in row}
        places = range(min(counts)) if len(counts) == 1 else [-1]
        found = []
        for n in places:
            table = [[cell[n] for cell in row] for row in cells]
            entries = [line for row in table for line in row]
            subject = stacked([[line.subject for line in row] for row in table])
            if not isinstance(subject, Quantity):
                continue
            formula = None
            if all(line.formula and line.is_printed for line in entries):
                formula = stacked([[line.formula or subject for line in row] for row in table])
            formula = own(entries[0].subject, formula)
            if isinstance(formula, Call) and formula.name in ("f", SLOPE):
                entries = [self._through_the_function(line, formula.name) for line in entries]
            found.append(self._printed(Line(subject, formula), entries))
        return found

    def _through_the_function(self, line: Line, name: str) -> Line:
        i = line.subject.key[1]
        assert isinstance(i, int)
        activation = self.plan.activations[i]
        if activation.is_joint:
            return line
        function = activation.function if name == "f" else activation.derivative
        return replace(line, formula=Call((self.of.net(i),), name, function))

    def _of_neurons(
        self, layer: tuple[int, ...], first: Quantity, usual: Term | None
    ) -> Term | None:
        of = self.of
        plan = self.plan
        what = first.kind
        activation = plan.activations[layer[0]]
        if what == "net_input":
            senders = self._layer(plan.incoming(layer[0])[0].sender)
            weighted = BlockProduct((self._matrix(layer), self._vector(of.signal, senders)))
            if all(of.step.before.is_absent(plan.biases[i]) for i in layer):
                return weighted
            return weighted + self._vector(lambda i: of.weight(plan.biases[i]), layer).signed
        if what == "delta_input":
            later = self._layer(plan.outgoing(layer[0])[0].receiver)
            return BlockProduct((self._matrix(later).transposed, self._vector(of.delta, later)))
        is_worked_in_full = activation.is_joint or activation == "linear" or layer[0] in plan.inputs
        if what == "output" and not is_worked_in_full:
            return _shown_as("f", self._vector(of.net, layer))
        if what == "slope" and usual is None:
            return _shown_as(SLOPE, self._vector(of.net, layer))
        return usual

    def _of_weights(self, link: Link, first: Quantity, usual: Term | None) -> Term | None:
        """The correction of a matrix is an outer product, for each pattern."""
        if link.is_bias or first.kind not in ("gradient", "correction"):
            return usual
        products: list[Term] = []
        for use in self.plan.uses(link.parameter):
            deltas = self._vector(self.of.delta, self._layer(use.receiver))
            signals = self._vector(self.of.signal, self._layer(use.sender))
            products.append(BlockProduct((deltas, signals.transposed)))
        whole = self.of.averaged(total(products))
        return whole if first.sign == self.of.delta_sign else -whole

    def _layer(self, i: int) -> tuple[int, ...]:
        """In a batch, that of the same pattern."""
        plan = self.plan
        return tuple(k for k in plan.layers[plan.depths[i]] if plan.steps[k] == plan.steps[i])

    def _vector(self, quantity: Callable[[int], Quantity], layer: tuple[int, ...]) -> Block:
        return Block.of([[quantity(i)] for i in layer])

    def _matrix(self, layer: tuple[int, ...]) -> Block:
        return Block.of([[self.of.weight(link) for link in self.plan.incoming(i)] for i in layer])
