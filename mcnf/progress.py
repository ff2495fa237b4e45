"""The progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mcnf.run import Run


@contextmanager
def reporter(run: Run) -> Iterator[Callable[[str], None]]:
    """A function that shows the state of a run on standard error, if that was asked for."""
    if not run.progress:
        yield lambda state: None
        return
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0  # tqdm's watchdog thread would outlive the call

    limit = run.seconds + run.watch.seconds_left
    layout = "{desc} |{bar}| {n:.1f}/{total:.0f} s" if limit < 1e9 else "{desc} {n:.1f} s"
    with Bar(total=limit if limit < 1e9 else None, bar_format=layout, desc="mcnf") as bar:

        def show(state: str) -> None:
            bar.n = min(run.seconds, limit)
            bar.set_description_str(state)

        yield show
