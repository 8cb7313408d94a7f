"""Handwritten 8x8 digits, with batches and early stopping. The data comes with scikit-learn."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import neurosim as ns

pixels, digits = load_digits(return_X_y=True)
x, t = pixels / 16, np.eye(10)[digits]
x, x_test, t, t_test = train_test_split(x, t, test_size=0.25, random_state=0)
x, x_check, t, t_check = train_test_split(x, t, test_size=0.15, random_state=0)

net = ns.Network.layered(
    64, 32, 10, activation="relu", output_activation="softmax", init="he", seed=0
)
rule = ns.Adam(learning_rate=0.01, weight_decay=1e-4, loss="cross_entropy")
history = net.train(x, t, rule, batch_size=32, shuffle=True, validation=(x_check, t_check))

accuracy = np.mean(net.predict(x_test).argmax(axis=1) == t_test.argmax(axis=1))
print(f"Kept epoch {history.best_epoch} of {history.epochs}")
print(f"{accuracy:.1%} of {len(x_test)} held-out digits are right")
assert accuracy >= 0.95
