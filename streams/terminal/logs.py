"""Log lines go to stderr, one line each, whatever text they quote."""

import logging
import sys

from ...models.quoting import printable


class _OneLine(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return printable(super().formatMessage(record))


class _Stderr(logging.Handler):
    """Looks stderr up each time, since a progress bar stands in for it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def log_to_stderr() -> None:
    handler = _Stderr()
    handler.setFormatter(_OneLine())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("aspectstream").setLevel(logging.INFO)
