"""Trained models of PyTorch and scikit-learn, as networks that give the same answers."""
