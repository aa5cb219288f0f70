"""The base classes of results that can be printed. They leave all formatting to `_render`."""

from typing import Any


class Printable:
    """A result that shows as a report, in a terminal and in Jupyter."""

    def __repr__(self) -> str:
        from . import _render  # which imports every kind of result

        return _render.as_text(self, _render.Style(), "usual")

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

    def _as_junit(self) -> str:
        from . import _render

        return _render.as_junit(self)


class Document(Answer):
    """An answer that is also a post-mortem to hand to others."""

    def to_html(self) -> str:
        """Write the post-mortem as one page that needs no network.

        Returns:
            The page, to be saved as UTF-8. Of any settings file, it has only the timers and
            timeouts that splitvote reads.

        Examples:
            >>> import splitvote as sv
            >>> sv.diagnose(sv.example_logs(), advise=False).to_html()[:15]
            '<!doctype html>'
        """
        from . import _render

        return _render.as_document(self, "page.html")

    def to_markdown(self) -> str:
        """Write the post-mortem as Markdown, for a ticket or a wiki.

        Returns:
            The same content as `to_html`, with the timelines drawn in text.

        Examples:
            >>> import splitvote as sv
            >>> sv.diagnose(sv.example_logs(), advise=False).to_markdown()[:13]
            '# Post-mortem'
        """
        from . import _render

        return _render.as_document(self, "page.md")

    def _repr_html_(self) -> str:
        from . import _render

        return _render.as_document(self, "article.html")
