"""A neural-network simulator in which nothing is hidden."""

import importlib
from typing import TYPE_CHECKING, Any

from neurosim.engines.messages import Message
from neurosim.errors import (
    DivergenceError,
    FileAccessError,
    FileFormatError,
    InvalidValueError,
    MissingToolError,
    NeurosimError,
    NotFoundError,
    StateError,
    TooLargeError,
    WiringError,
)
from neurosim.formulas import activations
from neurosim.formulas.activation import Activation
from neurosim.formulas.losses import Loss
from neurosim.formulas.rule import Rule
from neurosim.formulas.rules import (
    LVQ,
    Adam,
    Backprop,
    DeltaRule,
    Hebb,
    Kohonen,
    Oja,
    Perceptron,
    Rprop,
)
from neurosim.model.coding import Category, Scale
from neurosim.model.neuron import Connection, Neuron
from neurosim.network import Network, load
from neurosim.notation.notation import Notation
from neurosim.trace import Trace
from neurosim.training.history import History

if TYPE_CHECKING:
    from neurosim import classics, datasets, layers, plots
    from neurosim.drawing.diagram import Diagram
    from neurosim.exams import Exam
    from neurosim.explain.document import Document
    from neurosim.explain.marking import Marking
    from neurosim.explain.settled import Settling
    from neurosim.explain.solution import Solution
    from neurosim.explain.table import TrainingTable
    from neurosim.pages.playback import Playback
    from neurosim.tables.answering import predict_table
    from neurosim.tables.fitting import Fit, fit
    from neurosim.tables.reading import read_table
    from neurosim.tables.table import Table

__version__ = "0.1.0"

__all__ = [
    "LVQ",
    "Activation",
    "Adam",
    "Backprop",
    "Category",
    "Connection",
    "DeltaRule",
    "Diagram",
    "DivergenceError",
    "Document",
    "Exam",
    "FileAccessError",
    "FileFormatError",
    "Fit",
    "Hebb",
    "History",
    "InvalidValueError",
    "Kohonen",
    "Loss",
    "Marking",
    "Message",
    "MissingToolError",
    "Network",
    "Neuron",
    "NeurosimError",
    "NotFoundError",
    "Notation",
    "Oja",
    "Perceptron",
    "Playback",
    "Rprop",
    "Rule",
    "Scale",
    "Settling",
    "Solution",
    "StateError",
    "Table",
    "TooLargeError",
    "Trace",
    "TrainingTable",
    "WiringError",
    "activations",
    "classics",
    "datasets",
    "fit",
    "layers",
    "load",
    "plots",
    "predict_table",
    "read_table",
]

# These load on first use, which keeps `import neurosim` quick.
_LATER = {
    "Diagram": "drawing.diagram",
    "Document": "explain.document",
    "Playback": "pages.playback",
    "Exam": "exams",
    "Marking": "explain.marking",
    "Solution": "explain.solution",
    "Settling": "explain.settled",
    "TrainingTable": "explain.table",
    "predict_table": "tables.answering",
    "Fit": "tables.fitting",
    "fit": "tables.fitting",
    "read_table": "tables.reading",
    "Table": "tables.table",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("classics", "datasets", "layers", "plots", "testing"):
            return importlib.import_module(f"neurosim.{name}")
        if name in _LATER:
            return getattr(importlib.import_module(f"neurosim.{_LATER[name]}"), name)
        raise AttributeError(f"module 'neurosim' has no attribute {name!r}")
