"""Every error that neurosim raises. Each is also the builtin error that fits."""


class NeurosimError(Exception):
    """The base of all of neurosim's errors."""


class InvalidValueError(NeurosimError, ValueError):
    """A number, name, pattern or setting cannot be used."""


class InvalidTypeError(InvalidValueError, TypeError):
    """A value is of the wrong kind altogether."""


class WiringError(NeurosimError, ValueError):
    """The network's structure does not allow what was asked."""


class NotFoundError(NeurosimError, KeyError):
    """There is no such neuron or connection."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the sentence in quotes


class StateError(NeurosimError, RuntimeError):
    """A call came at the wrong time, such as `backward` before `forward`."""


class DivergenceError(NeurosimError, FloatingPointError):
    """Training produced an infinity or a NaN."""


class TooLargeError(NeurosimError, ValueError):
    """The job is past a stated limit."""


class FileFormatError(NeurosimError, ValueError):
    """A file's contents cannot be understood."""


class FileAccessError(NeurosimError, OSError):
    """A file cannot be read or written."""


class MissingFileError(FileAccessError, FileNotFoundError):
    """A file or its folder does not exist."""


class MissingToolError(NeurosimError, ImportError):
    """An optional library or program is not installed."""
