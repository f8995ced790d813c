"""Validate and normalise incoming reviews, whether they come from a file, Kafka or HTTP."""

from .limits import BadRecord
from .review import decode_review, parse_object, review_from

__all__ = ["BadRecord", "decode_review", "parse_object", "review_from"]
