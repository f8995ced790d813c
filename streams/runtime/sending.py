"""Send the rows of files to the Kafka input topic, marked as history, for the `send` command."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from ...models.errors import UserError
from ...processors import times
from ..files.options import ReadOptions
from ..files.reading import open_reviews
from ..files.rejects import expire_rejects
from ..kafka.broker import Broker
from ..kafka.input_topic import history_records
from ..kafka.topics import Topic
from ..settings import Settings
from .id_clashes import refuse_clashes, register
from .importing import batches_of, row_validator
from .state import SQLITE_FILE, connect

log = logging.getLogger(__name__)


def send(paths: Sequence[Path], settings: Settings, options: ReadOptions) -> None:
    """Produce the files' valid reviews to the input topic.

    If there is a database, a file keeps the time of its first import, so that sending it again
    undoes no later edit.
    """
    if not settings.kafka:
        raise UserError("Name the brokers with --kafka HOSTS. Without Kafka, use `run`.")
    with ExitStack() as stack:
        files = [stack.enter_context(open_reviews(path, options)) for path in paths]
        broker = stack.enter_context(closing(Broker(settings)))
        database = None
        if settings.database or settings.redis or (settings.state / SQLITE_FILE).exists():
            database = stack.enter_context(connect(settings, create=True))
            arrivals = register(database, files)
        else:
            refuse_clashes(files)
            arrivals = [times.now() + number for number in range(len(files))]
        broker.claim_input()
        kept_since = times.now() - settings.keep_rejected_days * times.DAY
        expire_rejects(settings.rejects_folder, kept_since / times.SECOND)
        validator = row_validator(database, settings)
        for file, arrival in zip(files, arrivals, strict=True):
            sent, too_large = 0, []
            for batch in batches_of(file, arrival, validator):
                too_large += broker.send(Topic.REVIEWS, history_records(batch))
                sent += len(batch)
            log.info("Sent %s reviews from %s.", f"{sent - len(too_large):,}", file.name)
            if too_large:
                raise UserError(
                    f"{len(too_large):,} reviews of {file.name}, such as {too_large[0].key!r}, are "
                    f"too large for the topic {broker.name(Topic.REVIEWS)}. Raise its "
                    "max.message.bytes and send the file again, or import it with `run`."
                )
