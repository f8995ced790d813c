"""Recognise common faults by their words, so that one fault is counted as one however it is told.

"It overheats", "the back gets scorching" and "too hot to hold" have no word in common, and each may
be filed under another aspect. The words are English and model-written. A fault such as breaking is
not listed, since its complaints name the part that broke, and an aspect's detector follows that.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from ..lexicon.forms import normal_form

_WORDINGS = {
    "heat": "hot, hotter, heat, overheat, warm, scorch, burn, boil, melt, temperature, cool down",
    "leaks": "leak, leakage, drip, seep, ooze, spill, dribble, puddle, watertight, soak, pour out",
    "peeling": """peel, flake, chip off, blister, shed, bubble up, delaminate, rub off, rub away,
        wear off, wear away, wore off, wore away, worn off, worn away, scrape off, lift off""",
    "fading or running color": """fade, discolor, discolour, dye, bleed, bled, color ran,
        colour ran, color run, colour run, wash out, turn green, turn yellow""",
    "rust": "rust, corrode, corrosion, tarnish, oxidize, oxidise, oxidation",
    "cracks": "crack, shatter, fracture, hairline, splinter",
    "tears and holes": "tear, tore, torn, rip, hole, fray, unravel, split, snag",
    "shrinking": "shrink, shrank, shrunk, shrunken, shrinkage",
    "sticking or jamming": "stuck, stick, jam, wedge, seize, stiff, unresponsive, clog",
    "loose parts": "wobble, loosen, come loose, came loose, work loose, fall off, fell off, detach",
    "smell": "smell, odor, odour, stink, stank, stunk, reek, stench, fume, musty, whiff",
    "noise": """noise, noisy, buzz, hum, hiss, whine, rattle, squeak, squeal, creak, crackle,
        screech, static, whistle, grind, clatter, racket""",
    "crashes and restarts": """crash, restart, reboot, freeze, froze, frozen, lock up, reset,
        shut down, shut off, shut itself, turn itself, switch itself, power cycle""",
    "lost connections": "disconnect, reconnect, unpair, drop out, dropout, cut out",
    "flickering": "flicker, flash, blink, strobe",
    "mold": "mold, mould, mildew, fungus",
    "pests": """bedbug, bed bug, roach, cockroach, ant, flea, insect, maggot, weevil, rat, rodent,
        infest, infestation, bitten""",
    "skin reactions": "rash, hive, allergic, allergy, welt, itch, eczema, sting, breakout",
    "illness": "sick, ill, vomit, threw up, throw up, nausea, nauseous, diarrhea, poison",
    "spoiled goods": "expire, expiry, expiration, stale, rancid, rotten, spoil, spoilt, gone bad",
    "dryness": "dry, dried, bone dry",
    "delays": """late, delay, overdue, took forever, took week, in transit, slow shipping,
        slow delivery, never arrive, never came, backorder""",
    "used or opened goods": """refurbish, second hand, secondhand, pre own, preowned, repackage,
        reseal, unseal, open box, been used, been opened, been worn, already used, already open,
        came used, arrive used, previously used, previously own, tamper""",
    "missing parts": "missing, incomplete, not include, left out, came without, arrive without",
    "billing": "overcharge, bill, billed twice, double charge, charge twice, duplicate charge",
    "fakes": "fake, counterfeit, knockoff, knock off, imitation, replica, not genuine",
}
"""Each fault's words and pairs of words, under a name that can follow "complaints about"."""


def _inflections(word: str) -> Iterator[str]:
    """Yield a word's regular forms. Those that are not English are never looked up."""
    yield word
    for stem in (word, word.removesuffix("e"), word + word[-1]):
        yield from (stem + ending for ending in ("ed", "ing", "y"))


def _spellings(wording: str) -> Iterator[str]:
    first, _, second = normal_form(wording).partition(" ")
    for form in _inflections(first):
        yield from (f"{form} {each}" for each in _inflections(second)) if second else [form]


_FAULT_OF = {
    spelling: fault
    for fault, wordings in _WORDINGS.items()
    for wording in wordings.split(",")
    for spelling in _spellings(wording)
}
_FIRST_WORDS = frozenset(spelling.partition(" ")[0] for spelling in _FAULT_OF)


@lru_cache(20_000)
def faults_in(phrase: str) -> tuple[str, ...]:
    """Name the faults that a complaint's words tell of. The phrase must be in normal form.

    >>> faults_in("uncomfortably warm"), faults_in("rubbed off in week"), faults_in("too small")
    (('heat',), ('peeling',), ())
    """
    words = phrase.split()
    if _FIRST_WORDS.isdisjoint(words):
        return ()
    found = map(_FAULT_OF.get, (*words, *map(" ".join, pairwise(words))))
    return tuple(dict.fromkeys(filter(None, found)))
