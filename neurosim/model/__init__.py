"""What a network is: neurons, connections and parameters, in a graph. It knows only signals."""
