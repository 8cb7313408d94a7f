"""What a neuron's node, a connection's edge and its label are called, in a figure and its SVG."""

from neurosim.model.plan import Link


def node_id(neuron: int) -> str:
    return f"n{neuron}"


def edge_id(link: Link) -> str:
    sender = "bias" if link.is_bias else link.sender
    return f"edge_{sender}_{link.receiver}"


def label_id(link: Link) -> str:
    return edge_id(link).replace("edge", "label")
