"""Find the users to whom an unreadable record may belong, so that erasure takes theirs alone."""

import csv
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from ...processors.decoding import BadRecord
from ...processors.decoding.extra import is_personal
from ...processors.decoding.limits import MAX_RECORD_BYTES
from ...processors.decoding.pseudonyms import EMAIL, is_handle, pseudonym
from ...processors.decoding.values import user
from .names import field_of, is_of_accounts, may_hold_names, meanings
from .writing import unescape_formula

if TYPE_CHECKING:
    from ...processors.dead_letters import DeadLetter

_Field = tuple[list[str], str]
"""A field is the names that lead to a value, outermost first, and the value."""

_CONFLUENT_FRAME = re.compile(rb"\A\0....(?=\s*[\[{][^\0])", re.DOTALL)
_JSON_PART = re.compile(
    r"""(?: "(?P<name>[^"]{1,200})" | (?<!\w)'?(?P<bare>\w{1,60})'? ) \s*:\s* (?:\[\s*)?
        (?: (?P<opens>\{) | "(?P<string>(?:[^"\\]|\\.)*+)"? | '(?P<single>[^']*)'?
          | (?P<scalar>[\w.+@-]+) )?
        | [{}]""",
    re.VERBOSE | re.DOTALL,
)
_NAMES_IN_A_PATH = 3
_OTHER_IDS = ("review_id", "product_id", "category")
_TOKEN = re.compile(r"[\w.+@-]+", re.ASCII)
_BINARY = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_CELL = re.compile(r"[^,;|\t\r\n]+")
_RATING = re.compile(r"(?:\d|10)(?:[.,]\d+)?")
_NUMBER = re.compile(r"[\d.+-]+")


def authors_of(
    record: bytes, key: bytes | None = None, *, user_column: str | None = None
) -> set[str]:
    """Return the user ids that a dead letter or a JSON row may belong to, however broken it is.

    If fields name its user, only those count, with any e-mail address given as a contact.
    Otherwise its Kafka key counts, and any token that could be nothing but an id.

    >>> authors_of(b'{"author": {"id": 7}, "rating": 5, "text": "Ask u105')
    {'7'}
    >>> sorted(authors_of(b"\\x00\\x00\\x00\\x00\\x01\\x08u105\\x08Good", key=b"7"))
    ['7', 'u105']
    """
    text = _text(record)
    fields = list(_json_fields(text))
    if found := _users(fields, user_column):
        return found | _contacts(fields)
    values = [value for _, value in fields] or _CELL.findall(text)
    if _BINARY.search(text):
        values.extend(_length_prefixed(record.decode("latin-1")))
    written_key = _text(key or b"")
    found = _users(_json_fields(written_key), user_column) or _ids(_unframed(written_key))
    if not _shows_a_name(fields):
        found |= _distinctive(values, text)
    return found - _not_users(fields) | _contacts(fields)


def authors_of_letter(letter: "DeadLetter") -> set[str]:
    """Return the user ids that a dead letter may belong to."""
    return authors_of(letter.original, letter.key, user_column=letter.user_column)


def authors_of_row(row: bytes, header: bytes, *, user_column: str | None = None) -> set[str]:
    """Return the user ids that a CSV row may belong to, by the same rules as `authors_of`.

    >>> authors_of_row(b"5;Too;wide;7", b"rating;text;user_id")
    {'7'}
    """
    first, text = _text(header), _text(row)
    delimiter = delimiter_of(first)
    names, cells = _cells(first, delimiter), _cells(text, delimiter)
    # A stray delimiter is likeliest in the text, so columns after it are counted from the end.
    split = next((at for at, name in enumerate(names) if field_of(name) == "text"), len(names))
    ends = zip(names[:split:-1], cells[:split:-1], strict=False)
    pairs = [*zip(names[: split + 1], cells, strict=False), *ends]
    if not (fits := len(cells) == len(names)):
        # A rating may have moved under a user's column: past a title, or for want of any cell.
        prose = (at for at, name in enumerate(names) if field_of(name) in ("title", "product_name"))
        shaky = names[1:] if len(cells) < len(names) else names[next(prose, split) : split]
        pairs = [(n, cell) for n, cell in pairs if n not in shaky or not _RATING.fullmatch(cell)]
    fields = [([name], cell) for name, cell in pairs]
    found = _users(fields, user_column)
    shows_author = bool(found) or _shows_a_name(fields)
    if not fits:
        found |= _distinctive(cells, "" if shows_author else text)
    elif not shows_author:
        found = _distinctive(cells, text) - _not_users(fields)
    return found | _contacts(fields)


def delimiter_of(header: str) -> str:
    """Guess a CSV file's delimiter from its header line."""
    return max(",;\t|", key=header.count)


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter), [])
    except csv.Error:
        cells = line.split(delimiter)
    return [unescape_formula(cell).strip(' "\r\n') for cell in cells]


def _text(record: bytes) -> str:
    """Decode a record to text, even if it is gzipped, framed or not in UTF-8."""
    if record.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            record = zlib.decompressobj(wbits=31).decompress(record, MAX_RECORD_BYTES)
    record = _CONFLUENT_FRAME.sub(b"", record)
    text = record.decode(json.detect_encoding(record), errors="replace")
    # Zeros at the start of a binary record pass for UTF-16 or UTF-32.
    is_marked = record.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not is_marked and not (text[:4].isascii() and not _BINARY.search(text[:4])):
        text = record.decode("utf-8-sig", errors="replace")
    return text


def _unframed(key: str) -> str:
    """Strip from a key the quotes of a JSON string, or the frame and length of an Avro one."""
    return key[6:] if key.startswith("\0") else key.strip().strip('"')


def _json_fields(text: str, depth: int = 0) -> Iterator[_Field]:
    """Scan for names and values, so that a fault in the syntax spoils nothing after it."""
    if text.lstrip().startswith('"{'):
        text = _unescaped(text.strip()[1:].removesuffix('"'))
    if "{" not in text:
        return
    path: list[str] = []
    for part in _JSON_PART.finditer(text):
        name = _unescaped(part["name"] or part["bare"] or "")
        value = _unescaped(part["string"] or "") or part["single"] or part["scalar"]
        if part["opens"] or part[0] == "{":
            path.append(name)
        elif part[0] == "}":
            del path[-1:]
        elif value and value.startswith("{") and depth < 2:
            yield from _json_fields(value, depth + 1)
        elif value:
            yield [*filter(None, path[-_NAMES_IN_A_PATH:]), name], value


def _unescaped(string: str) -> str:
    with suppress(ValueError):
        return str(json.loads(f'"{string}"', strict=False)) if "\\" in string else string
    return string


def _length_prefixed(data: str) -> Iterator[str]:
    """Yield the strings that follow a length byte, as Avro and Protocol Buffers write them.

    The length byte may itself look like a letter.
    """
    for run in _TOKEN.finditer(data):
        for start in range(max(0, run.start() - 1), min(run.start() + 2, run.end())):
            for step in (1, 2):  # Avro doubles a length.
                at = start
                while at < run.end() and at < (end := at + 1 + ord(data[at]) // step) <= run.end():
                    yield data[at + 1 : end]
                    at = end


def _users(fields: Iterable[_Field], user_column: str | None) -> set[str]:
    """Return the ids in the fields that identify a user. A person's name does not count."""
    found: set[str] = set()
    for path, value in fields:
        for name in (".".join(path[start:]) for start in range(len(path))):
            if name != user_column and "user_id" not in meanings(name):
                continue
            if name == user_column or not may_hold_names(name):
                found |= _ids(value)
            elif EMAIL.search(value) or _may_be_handle(value, is_of_accounts(name)):
                found.update(each for own in _ids(value) for each in (own, pseudonym(own)))
    return found


def _may_be_handle(value: str, among_accounts: bool) -> bool:
    """Tell whether a value may be a handle. One record cannot show that "bob" is only a name."""
    lower_case_word = value.isalpha() and value.islower()
    return (among_accounts and lower_case_word) or is_handle(value, among_accounts=among_accounts)


def _contacts(fields: Iterable[_Field]) -> set[str]:
    values = (value for path, value in fields if "@" in value and is_personal(".".join(path)))
    return {each for value in values for address in EMAIL.findall(value) for each in _ids(address)}


def _shows_a_name(fields: Iterable[_Field]) -> bool:
    """Tell whether the author is given by name, so that any id in the record is another's."""
    return any(may_hold_names(".".join(path)) and _ids(value) for path, value in fields)


def _not_users(fields: list[_Field]) -> set[str]:
    """Return the fields' names and the ids of other things, none of which is a user's id."""
    others = {value for path, value in fields if field_of(path[-1]) in _OTHER_IDS}
    return others | {name for path, _ in fields for name in path}


def _distinctive(values: Iterable[str], text: str) -> set[str]:
    """Return the values and tokens that look like ids, unlike ratings, counts or common words."""

    def stands_out(token: str, shortest_word: int) -> bool:
        if _NUMBER.fullmatch(token):
            return len(token) >= 7
        return len(token) >= shortest_word or is_handle(token, among_accounts=False)

    whole = (value.strip(' "') for value in values)
    tokens = (token.strip(".+-") for token in _TOKEN.findall(text))
    found = {value for value in whole if _TOKEN.fullmatch(value) and stands_out(value, 8)}
    found.update(token for token in tokens if len(token) > 2 and stands_out(token, 16))
    return {each for token in found for each in _ids(token)}


def _ids(value: str) -> set[str]:
    """Return a value as a user's id, together with its pseudonym if it is an e-mail address."""
    try:
        own = user(re.sub(r"^(\d+)\.0$", r"\1", value))
    except BadRecord:
        return set()
    if own is None:
        return set()
    return {own, pseudonym(own)} if EMAIL.search(own) else {own}
