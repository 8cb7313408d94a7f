"""Models in the styles of tutorials and courses: (make, input_shape) by name."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils import parametrizations, prune


class Module(nn.Module):
    """Its layers are its keywords, and its forward is a function of itself and x."""

    def __init__(self, work, **layers):
        super().__init__()
        self.work = work
        for name, layer in layers.items():
            setattr(self, name, layer)

    def forward(self, x):
        return self.work(self, x)


class LeNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1, self.conv2 = nn.Conv2d(1, 6, 5), nn.Conv2d(6, 16, 5)
        self.fc1, self.fc2, self.fc3 = nn.Linear(400, 120), nn.Linear(120, 84), nn.Linear(84, 10)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv1(x)), (2, 2))
        x = F.max_pool2d(F.relu(self.conv2(x)), 2)
        return self.fc3(F.relu(self.fc2(F.relu(self.fc1(torch.flatten(x, 1))))))


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.bn = nn.Conv2d(2, 2, 3, padding=1, bias=False), nn.BatchNorm2d(2)
        self.relu = nn.ReLU(inplace=True)

    def forward(self, x):
        out = self.bn(self.conv(x))
        out += x
        return self.relu(out)


class Tagger(nn.Module):
    def __init__(self, kind, last_only, **options):
        super().__init__()
        self.rnn, self.fc, self.last_only = kind(2, 3, **options), nn.Linear(3, 2), last_only

    def forward(self, x, hidden=None):
        out, hidden = self.rnn(x, hidden)
        if self.last_only:
            return self.fc(out[:, -1, :] if self.rnn.batch_first else out[-1])
        return F.log_softmax(self.fc(out), dim=2), hidden


def looped(self, x):
    h = c = x.new_zeros(x.size(0), 2)
    for step in x.unbind(1):
        h, c = self.cell(step, (h, c))
    return h


def changed(change):
    def make():
        model = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 2)).double()
        change(model[0])
        for parameter in model.parameters():  # so that .weight is stale until a hook refreshes it
            parameter.data += 0.1
        return model

    return make


L = nn.Linear
MODELS = {
    "classifier": (
        lambda: Module(
            lambda m, x: F.log_softmax(
                m.fc2(F.dropout(F.relu(m.fc1(x.view(-1, 6))), 0.5, m.training)), dim=1
            ),
            fc1=L(6, 4),
            fc2=L(4, 3),
        ),
        None,
    ),
    "methods": (
        lambda: Module(
            lambda m, x: m.b(m.a(x).tanh() * 2 - 1).sigmoid().squeeze(-1), a=L(2, 3), b=L(3, 1)
        ),
        None,
    ),
    "residual": (
        lambda: Module(
            lambda m, x: m.out(x + m.fc2(m.fc1(x).relu())), fc1=L(2, 3), fc2=L(3, 2), out=L(2, 1)
        ),
        None,
    ),
    "gated": (
        lambda: Module(
            lambda m, x: torch.sigmoid(m.gate(x)) * m.value(x) + x * x, gate=L(2, 2), value=L(2, 2)
        ),
        None,
    ),
    "branches": (
        lambda: Module(
            lambda m, x: m.head(
                torch.cat([m.left(x[:, :2]).relu(), m.right(x[:, 2:]).tanh(), x[:, :1]], dim=1)
            ),
            left=L(2, 2),
            right=L(3, 1),
            head=L(4, 2),
        ),
        None,
    ),
    "twice": (lambda: Module(lambda m, x: m.fc(m.fc(x).tanh()), fc=L(2, 2)), None),
    "tied autoencoder": (
        lambda: Module(
            lambda m, x: (F.linear(z := m.encoder(x).sigmoid(), m.encoder.weight.t()), z),
            encoder=L(4, 2),
        ),
        4,
    ),
    "own parameters": (
        lambda: Module(
            lambda m, x: (x @ m.w + m.b).softmax(-1),
            w=nn.Parameter(torch.randn(3, 2)),
            b=nn.Parameter(torch.randn(2)),
        ),
        None,
    ),
    "normalised": (
        lambda: nn.Sequential(
            L(3, 4), nn.BatchNorm1d(4), nn.LeakyReLU(0.3), nn.Dropout(), L(4, 2), nn.Softmax(1)
        ),
        None,
    ),
    "one dimension": (
        lambda: nn.Sequential(
            nn.Conv1d(2, 4, 3, padding=2, dilation=2, groups=2),
            nn.PReLU(4),
            nn.MaxPool1d(2, ceil_mode=True),
            nn.Conv1d(4, 2, 2, padding="same"),
            nn.AvgPool1d(2, 1, 1),
            nn.AdaptiveMaxPool1d(4),
            nn.Flatten(),
            L(8, 2),
        ),
        (2, 9),
    ),
    "two dimensions": (
        lambda: nn.Sequential(
            nn.Conv2d(1, 2, (3, 2), 2, 1, padding_mode="reflect"),
            nn.ReLU(),
            nn.MaxPool2d(3, 1, 1),
            nn.AvgPool2d(2),
            nn.Upsample(scale_factor=2),
            nn.AdaptiveAvgPool2d((3, 1)),
            nn.Flatten(),
            L(6, 2),
        ),
        (1, 7, 6),
    ),
    "resnet": (
        lambda: Module(
            lambda m, x: m.fc(m.block(m.stem(x)).mean((2, 3))),
            stem=nn.Conv2d(1, 2, 3),
            block=Block(),
            fc=L(2, 3),
        ),
        (1, 6, 6),
    ),
    "text cnn": (
        lambda: Module(
            lambda m, x: m.conv(x.transpose(1, 2)).relu().max(dim=2)[0], conv=nn.Conv1d(2, 3, 2)
        ),
        (5, 2),
    ),
    "rnn": (lambda: Tagger(nn.RNN, False, nonlinearity="relu"), None),
    "lstm": (lambda: Tagger(nn.LSTM, True, batch_first=True, num_layers=2), None),
    "gru": (lambda: Tagger(nn.GRU, True), None),
    "bare lstm": (lambda: nn.LSTM(2, 1, bias=False), None),
    "cell in a loop": (lambda: Module(looped, cell=nn.LSTMCell(1, 2)), (3, 1)),
    "pruned": (changed(lambda layer: prune.l1_unstructured(layer, "weight", 0.5)), None),
    "weight norm": (changed(parametrizations.weight_norm), None),
    "spectral norm": (changed(nn.utils.spectral_norm), None),
    "hooked": (
        changed(lambda layer: layer.register_forward_hook(lambda _, __, out: out * 2)),
        None,
    ),
}
ACTIVATIONS = [
    *(
        nn.ELU(),
        nn.ELU(0.5),
        nn.CELU(2),
        nn.SELU(),
        nn.GELU(),
        nn.GELU("tanh"),
        nn.SiLU(),
        nn.Mish(),
    ),
    *(nn.Softplus(), nn.Softplus(2), nn.Softsign(), nn.ReLU6(), nn.Hardtanh(), nn.Hardswish()),
    *(nn.Hardsigmoid(), nn.LogSigmoid(), nn.Tanhshrink(), nn.Identity()),
]
MODELS["activations"] = (
    lambda: nn.Sequential(*(part for each in ACTIVATIONS for part in (L(2, 2), each))),
    None,
)
