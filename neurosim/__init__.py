"""A neural-network simulator in which nothing is hidden."""

from neurosim import plots
from neurosim.drawing.diagram import Diagram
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
from neurosim.explain.document import Document
from neurosim.explain.table import TrainingTable
from neurosim.model import activations
from neurosim.model.activations import Activation
from neurosim.model.coding import Category, Scale
from neurosim.model.neuron import Connection, Neuron
from neurosim.model.rules import Adam, Backprop, DeltaRule, Perceptron, Rprop, Rule
from neurosim.network import Network, load
from neurosim.tables.answering import predict_table
from neurosim.tables.fitting import Fit, fit
from neurosim.tables.reading import read_table
from neurosim.tables.table import Table
from neurosim.trace import Trace
from neurosim.training.history import History

__version__ = "0.1.0"

__all__ = [
    "Activation",
    "Adam",
    "Backprop",
    "Category",
    "Connection",
    "DeltaRule",
    "Diagram",
    "DivergenceError",
    "Document",
    "FileAccessError",
    "FileFormatError",
    "Fit",
    "History",
    "InvalidValueError",
    "Message",
    "MissingToolError",
    "Network",
    "Neuron",
    "NeurosimError",
    "NotFoundError",
    "Perceptron",
    "Rprop",
    "Rule",
    "Scale",
    "StateError",
    "Table",
    "TooLargeError",
    "Trace",
    "TrainingTable",
    "WiringError",
    "activations",
    "fit",
    "load",
    "plots",
    "predict_table",
    "read_table",
]
