"""The `train` commands, which make a small tagger from labelled sentences and raw reviews."""

import logging
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from ...models.errors import UserError
from ..flags import Argument, Option

log = logging.getLogger(__name__)

_LABELLED = "JSON Lines of {text, terms: [{start, end, polarity}], opinions?}."
_Language = Annotated[str, Option(metavar="CODE", help="The reviews' language, as in ISO 639-1.")]
_Clauses = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="A file that marks only the clauses that complain or praise."),
]
_Seed = Annotated[int, Option(min=0, help="The seed of the random choices in training.")]
_Folder = Annotated[
    Path, Option(flags=("--output", "-o"), metavar="DIR", help="The folder to write the model in.")
]


def teacher(
    output: _Folder,
    files: Annotated[list[Path] | None, Argument(help=_LABELLED)] = None,
    terms: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A file that marks every aspect term, but never the product."),
    ] = None,
    targets: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A file that marks only what is judged, the product included."),
    ] = None,
    clauses: _Clauses = None,
    encoder: Annotated[
        str, Option(metavar="NAME", help="A Hugging Face encoder, or its folder.")
    ] = "FacebookAI/xlm-roberta-base",
    language: _Language = "en",
    epochs: Annotated[int, Option(min=1, help="How many passes to make over the texts.")] = 3,
    batch_size: Annotated[
        int, Option(min=1, help="How many sentences each step learns from.")
    ] = 48,
    learning_rate: Annotated[float, Option(min=0, help="The optimiser's learning rate.")] = 2.5e-5,
    seed: _Seed = 0,
) -> None:
    """Step 1: fine-tune a large encoder on labelled texts."""
    _require_extra()
    import torch

    from ...models.tagger.network import TARGET, TERM
    from ...models.training.teacher import Teacher
    from ...models.training.teacher_examples import teacher_examples
    from ..files.labelled import read_labelled
    from ..terminal.progress import progress

    if not (files or clauses or (terms and targets)):
        raise UserError(
            "There is nothing to learn from. Name a file, --clauses, or --terms and --targets."
        )
    kinds = ((files, (TERM, TARGET)), (terms, (TERM,)), (targets, (TARGET,)), (clauses, ()))
    language = _language_code(language)
    examples = [
        example
        for paths, outputs in kinds
        for path in paths or ()
        for example in teacher_examples(
            read_labelled(path, clauses_suffice=not outputs), language, outputs
        )
    ]
    output.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(seed)
    model = Teacher(encoder)
    with progress(f"Learning from {len(examples):,} sentences") as advance:
        for share in model.learn(examples, epochs, batch_size, learning_rate):
            advance(share)
    model.save(output)
    log.info("The teacher is in %s. Next: aspectstream train label.", output)


def label(
    files: Annotated[list[Path], Argument(help="Reviews, in any format that `run` reads.")],
    teachers: Annotated[
        list[Path],
        Option(
            flags=("--teacher",), metavar="DIR", help="A folder from step 1. Several are averaged."
        ),
    ],
    output: Annotated[
        Path, Option(flags=("--output", "-o"), metavar="FILE", help="The Parquet file to write.")
    ],
    language: _Language = "en",
) -> None:
    """Step 2: have the teacher label raw reviews, word by word."""
    _require_extra()
    from ...models.tagger.stance import rating_prior
    from ...models.training.labels import write_labels
    from ...models.training.teacher import Teacher, label_texts
    from ..files.options import ReadOptions
    from ..files.writing import atomic_write
    from ..runtime.pool import batched
    from ..runtime.row_validation import usable_reviews
    from ..terminal.progress import progress

    language, models = _language_code(language), [Teacher.load(folder) for folder in teachers]
    labelled = (
        label_texts(
            models,
            [text or "" for review in reviews for text in (review.title, review.text)],
            [rating_prior(review.rating) for review in reviews for _ in ("title", "text")],
            path.name.partition(".")[0],
            language,
        )
        for path in files
        for reviews in batched(usable_reviews([path], ReadOptions()))
    )
    with progress("Labelling", measured=False), atomic_write(output) as draft:
        count = write_labels(filter(None, labelled), draft)
    log.info("%s holds %s sentences. Next: aspectstream train distil.", output, f"{count:,}")


def distil(
    labels: Annotated[list[Path], Argument(help="Parquet files from `train label`.")],
    output: _Folder,
    language: _Language = "en",
    steps: Annotated[
        int | None,
        Option(min=1, help="How many steps to train for. The default depends on the language."),
    ] = None,
    batch_size: Annotated[
        int | None, Option(min=2, help="How many sentences each step learns from.")
    ] = None,
    clauses: _Clauses = None,
    without: Annotated[
        list[str] | None, Option(metavar="SOURCE", help="Leave out the sentences of this source.")
    ] = None,
    pretrained: Annotated[
        bool,
        Option(
            flags=("--pretrained/--no-pretrained",),
            help="Start English words from the sentence encoder's vectors.",
        ),
    ] = True,
    seed: _Seed = 0,
) -> None:
    """Step 3: train the small tagger on the teacher's labels."""
    _require_extra()
    from dataclasses import replace

    from ...models.tagger.card import FORMAT, Card
    from ...models.training.distil import distil
    from ...models.training.embeddings import initial_embeddings
    from ...models.training.examples import read_examples
    from ...models.training.recipe import recipe_for
    from ..files.labelled import read_labelled
    from ..terminal.progress import progress

    language = _language_code(language)
    usual = recipe_for(language)
    sentences = batch_size or usual.batch_sentences
    recipe = replace(usual, steps=steps or usual.steps, batch_sentences=sentences, seed=seed)
    output.mkdir(parents=True, exist_ok=True)
    with progress("Reading the labels", measured=False):
        gold = [g for path in clauses or () for g in read_labelled(path, clauses_suffice=True)]
        examples = read_examples(labels, language, without or (), gold)
        initial = initial_embeddings(examples, recipe, pretrained and language == "en")
    with progress("Distilling") as advance:
        for share in distil(examples, initial, recipe, output):
            advance(share)
    Card(FORMAT, language, version=1).save(output)
    log.info("The tagger is in %s. Next: aspectstream train calibrate.", output)


def calibrate(
    model: Annotated[Path, Argument(help="A folder from `train distil`.")],
    files: Annotated[list[Path], Argument(help=f"Texts that training never saw. {_LABELLED}")],
) -> None:
    """Step 4: tune the tagger's confidence and thresholds. Score it with `evaluate --model`."""
    from ...models.tagger.tagger import Tagger
    from ...models.training.calibration import calibrate
    from ..files.labelled import read_labelled

    tagger = Tagger.load(model)
    calibrate(tagger, [read_labelled(path, clauses_suffice=True) for path in files]).save(model)
    log.info("Calibrated. Next: aspectstream evaluate FILE --model %s.", model)


def _language_code(language: str) -> str:
    from ...models.text.detection import language_code

    if code := language_code(language):
        return code
    raise UserError(f"{language!r} names no language. Give a code such as en, es or zh.")


def _require_extra() -> None:
    if missing := [name for name in ("torch", "transformers") if not find_spec(name)]:
        raise UserError(
            f"Training needs {', '.join(missing)}. "
            "In a clone of aspectstream, run: pip install '.[train]'."
        )


COMMANDS = (teacher, label, distil, calibrate)
