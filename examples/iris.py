"""Fisher's irises, learnt message by message. The data comes with scikit-learn."""

import numpy as np
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

import neurosim as ns

x, species = load_iris(return_X_y=True)
x, x_test, species, species_test = train_test_split(
    x, species, test_size=0.3, stratify=species, random_state=0
)
center, spread = x.mean(axis=0), x.std(axis=0)  # from the training rows only

net = ns.Network.layered(4, 8, 3, activation="tanh", output_activation="softmax", seed=0)
rule = ns.Backprop(learning_rate=0.02, momentum=0.5, loss="cross_entropy")
net.train((x - center) / spread, np.eye(3)[species], rule, 100, shuffle=True, engine="messages")

guesses = net.predict((x_test - center) / spread, engine="messages").argmax(axis=1)
accuracy = np.mean(guesses == species_test)
print(f"{accuracy:.1%} of {len(guesses)} held-out flowers are right")
assert accuracy >= 0.95
