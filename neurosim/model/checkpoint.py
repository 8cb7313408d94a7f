"""A network as it was at one moment, kept so that it can be put back."""

from neurosim.model.atomic import to_the_end
from neurosim.model.wiring import Wiring


class Checkpoint:
    """It holds the wiring too. It copies nothing, since a structure and a state never change."""

    def __init__(self, wiring: Wiring, with_random: bool = False) -> None:
        self.wiring = wiring
        self.structure = wiring.structure
        self.snapshot = wiring.snapshot()
        self.random = wiring.random.bit_generator.state if with_random else None

    def restore(self) -> None:
        """Make the network what it was, with the same neurons and connections that it had."""
        to_the_end(self._restore)

    def _restore(self) -> None:
        if self.wiring.still_has(self.structure):
            self.wiring.set_state(self.snapshot.state)
        else:
            self.wiring.clear()
            self._put_neurons_back()
            self._put_connections_back()
            self.wiring.notation = self.structure.plan.notation
            self.wiring.storage.lay_out(self.structure.parameters, self.snapshot.state)
        if self.random is not None:
            self.wiring.random.bit_generator.state = self.random

    def _put_neurons_back(self) -> None:
        plan = self.structure.plan
        for i in plan.declared:
            neuron = self.structure.neurons[i]
            neuron._name = plan.names[i]
            neuron._activation = plan.activations[i]
            neuron._bias = self.structure.parameters[plan.biases.parameters[i]]
            neuron._coding = plan.codings[i]
            neuron._cell = plan.cells[i]
            neuron._label = plan.labels[i]
            neuron._layer = plan.kept_layers.get(i)
            neuron._rank = i  # a plan numbers each neuron after its senders
            self.wiring._put_in(neuron)

    def _put_connections_back(self) -> None:
        structure, plan = self.structure, self.structure.plan
        weights = plan.connections.parameters[plan.creation].tolist()
        for n, connection in enumerate(structure.connections):
            connection._weight = structure.parameters[weights[n]]
            connection._label = structure.connection_labels.get(n)
            self.wiring.graph.add_connection(connection)
        self.wiring.connection_count = len(structure.connections)
