"""`Playback`: recorded runs of training, to watch."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from neurosim import checks
from neurosim.drawing import embedding, views
from neurosim.drawing.diagram import Diagram, draw
from neurosim.errors import InvalidTypeError, InvalidValueError
from neurosim.pages import run_page
from neurosim.pages.reel import Reel
from neurosim.system import FilePath, suffix_of, write_file
from neurosim.training.history import History

MOST_RUNS = 6


class Playback:
    """One or more runs side by side, each from `train(..., record=True)`. It plays in a notebook.

    It shows the weights on the graph and the error curve. For one or two inputs it also shows the
    data, the decision regions or the fitted curve, and each neuron's own response.

    Args:
        histories: Up to six, as `train` returned them.
        titles: One for each run. By default, the sizes of its layers and its rule.
        theme: "light" or "dark". By default, a page follows its surroundings.
    """

    def __init__(
        self, *histories: History, titles: Sequence[str] = (), theme: str | None = None
    ) -> None:
        if not all(isinstance(each, History) for each in histories):
            raise InvalidTypeError("give each History that train returned, not in a list")
        checks.whole(len(histories), "the number of runs", 1, MOST_RUNS)
        if isinstance(titles, str):
            titles = [titles]
        else:
            titles = [checks.name(title, "a title") for title in titles]
        if titles and len(titles) != len(histories):
            raise InvalidValueError(f"there are {len(histories)} runs, but {len(titles)} titles")
        self._theme = checks.choice(theme, "theme", (None, "light", "dark"))
        self._reels: list[Reel] = []
        for n, history in enumerate(histories):
            if history.recording is None:
                raise InvalidValueError("this run was not recorded: train with record=True")
            title = titles[n] if titles else history.recording.title
            self._reels.append(Reel(history, history.recording, title))

    @cached_property
    def _timeline(self) -> list[list[int]]:
        """At each time that any run recorded, the latest picture of each. So they keep in step."""
        times = [reel.times for reel in self._reels]
        every = sorted({time for each in times for time in each})
        return [[bisect_right(each, time) - 1 for each in times] for time in every]

    @property
    def html(self) -> str:
        """One page that fetches nothing."""
        return run_page.page(self._reels, self._timeline, self._theme)

    def save(self, path: FilePath) -> None:
        """Write a .html page or, with Pillow installed, a .gif."""
        if suffix_of(path, ("html", "gif")) == "html":
            write_file(path, self.html)
        else:
            from neurosim.pages import run_gif  # only this needs Pillow

            write_file(path, run_gif.gif(self._reels, self._timeline))

    @property
    def picture(self) -> Diagram:
        """The first run's network at its end, which stands in wherever a page cannot play."""
        return draw(views.of_network(self._reels[0].moments[-1].network), None, {})

    def _repr_html_(self) -> str:
        played = embedding.frame(self.html, "A run of training")
        return embedding.STYLE + played + self.picture.image

    def __repr__(self) -> str:
        return f"Playback({'; '.join(reel.title for reel in self._reels)})"
