"""Training and scoring a classifier of snapshots: naive Bayes, or a user's own class."""

import inspect
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from platepatrol.core.arrays import Image
from platepatrol.core.atomic import write_atomically
from platepatrol.core.errors import InputError
from platepatrol.datasets import Progress
from platepatrol.datasets.snapshots.album import examples, labelled_pictures
from platepatrol.datasets.training import LabelledFiles, Scores
from platepatrol.perception.edges import Orientations
from platepatrol.perception.images import png_bytes
from platepatrol.perception.objects.classifier import Classifier, NaiveBayesClassifier, Verdict
from platepatrol.perception.objects.features import Measure, measures_in
from platepatrol.perception.objects.picture import EdgePicture
from platepatrol.perception.objects.subject import stands_out
from platepatrol.support.user_code import explain, import_file

NO_LABEL = "(no label)"  # in scores, for pictures taken to have no subject; each is a miss

Item = TypeVar("Item")


def training_pictures(data: Path) -> LabelledFiles:
    pictures = labelled_pictures(data, "train")
    if not pictures:
        raise InputError(
            f"{data} has no pictures in train/<label>/. "
            "Make some with `platepatrol collect objects`."
        )
    return pictures


def train_classifier(
    pictures: LabelledFiles,
    *,
    is_edges: bool,
    features: Path | None,
    own: Path | None,
    progress: Progress,
) -> Classifier:
    if own:
        users = UserClassifier(own)
        users.train(pictures, is_edges=is_edges)
        return users
    classifier = NaiveBayesClassifier(load_measures(features))
    loaded = examples(pictures, is_edges=is_edges)
    classifier.train(_counted(loaded, "Training", len(pictures), progress))
    return classifier


def open_classifier(
    model: Path, features: Path | None, own: Path | None, data: Path | None, *, is_edges: bool
) -> Classifier:
    """Load a saved model, or else train the user's class afresh, as that cannot be saved."""
    if own is None:
        return NaiveBayesClassifier.load(model, load_measures(features))
    users = UserClassifier(own)
    users.train(training_pictures(data) if data else None, is_edges=is_edges)
    return users


def score(
    classifier: Classifier, pictures: LabelledFiles, *, is_edges: bool, progress: Progress
) -> Scores:
    """Score a classifier on labelled pictures, whose labels may be in any letter case."""
    truths = [label for _, label in pictures]
    spellings = {label.casefold(): label for label in truths}
    loaded = _counted(examples(pictures, is_edges=is_edges), "Scoring", len(pictures), progress)
    answers = (classifier.explain(edges, angles).label or NO_LABEL for edges, angles, _ in loaded)
    guesses = [spellings.get(answer.casefold(), answer) for answer in answers]
    labels = sorted({*truths, *guesses}, key=lambda label: (label == NO_LABEL, label))
    return Scores(truths, guesses, labels)


def _counted(items: Iterator[Item], stage: str, total: int, progress: Progress) -> Iterator[Item]:
    for done, item in enumerate(items):
        progress(stage, done, total)
        yield item


@contextmanager
def _blamed_on(path: Path, hint: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(explain(error)) from error
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} failed.{hint}\n{explain(error)}") from error


def load_measures(path: Path | None) -> dict[str, Measure]:
    if path is None:
        return {}
    with _blamed_on(path):
        measures = measures_in(import_file(path))
    if not measures:
        raise InputError(f"{path} has no features. Write a function of one argument, the picture.")

    def guarded(measure: Callable[[Any], float]) -> Measure:
        @wraps(measure)
        def call(picture: Any) -> float:
            with _blamed_on(path, " If this function is no feature, begin its name with _."):
                return measure(picture)

        return call

    return {name: guarded(measure) for name, measure in measures.items()}


class UserClassifier:
    """A user's own class with `train` and `classify`. It runs in its own file's folder."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        if not path.is_file():
            raise InputError(f"There is no {path}. Check the path.")
        with self._running():
            module = import_file(self._path)
            classes = [
                member
                for member in vars(module).values()
                if isinstance(member, type)
                and all(callable(getattr(member, name, None)) for name in ("train", "classify"))
            ]
            own = [c for c in classes if c.__module__ == module.__name__] or classes
            chosen = [c for c in own if c.__name__ == "ObjectClassifier"] or own
            if len(chosen) != 1:
                raise InputError(
                    f"{path} needs one class with `train` and `classify`, and has {len(chosen)}."
                )
            self._own = chosen[0]()

    def train(self, pictures: LabelledFiles | None, *, is_edges: bool) -> None:
        """Call its `train` with nothing, a list called `examples`, or a folder of edge images."""
        parameters = list(inspect.signature(self._own.train).parameters.values())
        arguments: list[object] = []
        if parameters and pictures and parameters[0].kind is not inspect.Parameter.VAR_KEYWORD:
            wants_list = parameters[0].name == "examples"
            loaded = examples(pictures, is_edges=is_edges)
            arguments = [list(loaded) if wants_list else self._as_folder(loaded)]
        try:
            inspect.signature(self._own.train).bind(*arguments)
        except TypeError:
            remedy = "Let it take one argument at most."
            if not arguments:
                remedy = "Give it pictures with --data."
            raise InputError(
                f"The `train` in {self._path} needs more than it was given. {remedy}"
            ) from None
        with self._running():
            self._own.train(*arguments)

    def explain(self, edge_pixels: ArrayLike, orientations: ArrayLike) -> Verdict:
        if not stands_out(EdgePicture(edge_pixels, orientations)):
            return Verdict(None, {}, [])
        with self._running():
            label = self._own.classify(edge_pixels, orientations)
        if not isinstance(label, str | None):
            raise InputError(
                f"The `classify` in {self._path} returned {label!r:.40}. "
                "Return a label as text, or None for no subject."
            )
        return Verdict(str(label) if label else None, {}, [])

    def _as_folder(self, loaded: Iterator[tuple[Image, Orientations, str]]) -> str:
        """Write the edge images to a folder that lasts as long as this classifier does."""
        folder = tempfile.mkdtemp(prefix="platepatrol-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        for number, (edges, _, label) in enumerate(loaded):
            write_atomically(Path(folder, label, f"{number}.png"), png_bytes(edges))
        return f"{folder}/"

    @contextmanager
    def _running(self) -> Iterator[None]:
        with chdir(self._path.parent), _blamed_on(self._path):
            yield
