"""The base classes of results that can be printed. They leave all formatting to `_render`."""

from typing import Any


class Printable:
    """A result that shows as a report, in a terminal and in Jupyter."""

    def __repr__(self) -> str:
        from . import _render  # which imports every kind of result

        return _render.as_text(self)

    def _repr_html_(self) -> str:
        from . import _render

        return _render.as_html(self)


class Answer(Printable):
    """A result that can also be had as plain data."""

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to plain data, as the command line prints it in JSON.

        Returns:
            Dicts, lists, text and numbers. Times are ms, and one that was not reached is None.

        Examples:
            >>> import splitvote as sv
            >>> sv.simulate_failover(sv.Cluster(3, 25), 100, rng=1).to_dict()["trials"]
            100
        """
        from . import _render

        return _render.as_data(self)
