"""Writes a small file and reads it back."""

import csv
import io
import json
from typing import NamedTuple

from aspectstream.processors.events import Rejected, Review
from aspectstream.streams.files.options import ReadOptions
from aspectstream.streams.files.reading import open_reviews

TEXTS = [
    "Boils fast, and the handle stays cool.",
    'The lid leaks; my "café" corner is soaked.',
    "Lovely colour.\nThe cord is too short, though.",
]


class Read(NamedTuple):
    reviews: list[Review]
    rejected: list[Rejected]
    notes: str

    def all(self, field):
        return [getattr(review, field) for review in self.reviews]

    @property
    def bad_lines(self):
        return [row.position for row in self.rejected]


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with open_reviews(path, ReadOptions(**options)) as file:
        rows = [row for _, row in file.records()]
        return Read(
            [row for row in rows if isinstance(row, Review)],
            [row for row in rows if isinstance(row, Rejected)],
            "\n".join(file.notes),
        )


def as_csv(columns, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **dialect)
    writer.writerow(columns)
    writer.writerows(zip(*columns.values(), strict=True))
    return text.getvalue()


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)
