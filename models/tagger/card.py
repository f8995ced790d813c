"""A model folder's files, and what its `tagger.json` says of the weights beside it."""

from pathlib import Path
from typing import Annotated, Self
from zlib import crc32

import msgspec
from msgspec.structs import asdict, replace

from ..errors import UserError

FORMAT = 2
"""A network of format 1 has no outputs for stance."""
BUNDLED = Path(__file__).parent / "weights"
CARD, NETWORK, VOCABULARY = "tagger.json", "network.onnx", "vocabulary.npz"
_StanceWeights = Annotated[tuple[float, ...], msgspec.Meta(min_length=11, max_length=11)]


class Card(msgspec.Struct, frozen=True):
    """A model card: a tagger's language and version, and the settings for decoding its outputs."""

    format: int
    language: str
    version: int
    temperature: Annotated[float, msgspec.Meta(gt=0)] = 1.0
    neutral_bias: float = 0.0
    """Added to the neutral logit, before the temperature divides all three."""
    target_share: float = 0.5
    """A word's chance of being a term is a blend of two outputs; this is the target's part."""
    term_threshold: float = 0.4
    opinion_threshold: float = 0.4
    comma_cost: int = 3
    """What a comma between a term and an opinion adds to their distance, in words."""
    contrast_cost: int = 6
    disagreement_cost: int = 8
    farthest_opinion: int = 11
    stance_weights: tuple[_StanceWeights, _StanceWeights] = (
        (0, 0, 0, 0, 0.5, -0.5, 2, 0, -1, -1.5, -1.5),
        (0, 0, 0, 0, -0.5, 0.5, 0, 2, 0.5, 1.5, -1.5),
    )
    """A logistic model of complaint, and one of praise. Each weighs a clause's mean outputs for
    stance, sentiment and polarity, and its strongest opinion, all against and then in favour; then
    the text's prior, any list of pros or cons, and 1."""
    veto_threshold: float = 0.1
    """A term is neutral if its clause has less chance than this of taking the term's side."""
    checksum: str = ""
    """Set on loading a user's own model, so that its tags never pass for another model's."""

    @property
    def label(self) -> str:
        """The name that tagged reviews carry, such as "en@1", or "en-5f0c9a21@1" for a user's."""
        name = f"{self.language}-{self.checksum}" if self.checksum else self.language
        return f"{name}@{self.version}"

    @classmethod
    def load(cls, folder: Path) -> Self:
        paths = [folder / name for name in (CARD, NETWORK, VOCABULARY)]
        if missing := [path.name for path in paths if not path.is_file()]:
            raise UserError(
                f"{folder} is not a model: it lacks {', '.join(missing)}. "
                "Name a folder written by `aspectstream train distil`."
            )
        try:
            card = msgspec.json.decode(paths[0].read_bytes(), type=cls)
        except msgspec.DecodeError as error:
            raise UserError(f"{paths[0]} cannot be read: {error}. Mend or restore it.") from None
        if not 1 <= card.format <= FORMAT:
            raise UserError(
                f"{folder} is in format {card.format}, and this release reads up to {FORMAT}. "
                "Use the release that made it, or train it again."
            )
        if folder.resolve().parent == BUNDLED.resolve():
            return card
        return replace(card, checksum=f"{crc32(b''.join(map(Path.read_bytes, paths))):08x}")

    def save(self, folder: Path) -> None:
        fields = asdict(self)
        del fields["checksum"]
        text = msgspec.json.format(msgspec.json.encode(fields))
        (folder / CARD).write_bytes(text + b"\n")
