"""Refits the offline judge's weights from a folder of labelled notes.

    python scripts/fit_notes.py FOLDER [--labels FILE] [--out FILE]

The labels (`FOLDER/labels.jsonl` by default) have one JSON object a line:

    {"file": "ana__kiln.md", "lines": [12, 13], "kind": "rule"}

`kind` is hard, rule, decision, rejected, open, next, goal or maybe; unlabelled lines are background. What a
file's name has before `__` is its author. Confidence is calibrated on authors that the fit did not see, and a
sign is kept only if several authors use it, so a useful fit needs notes by a hundred authors or so.
"""

import argparse
import json
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import logit, softmax

from handover_tui.judge.offline.confidence import WEIGHTS_FILE, WEIGHTS_VERSION, ZERO, Chances
from handover_tui.judge.offline.evidence import signs_around, signs_in_note, signs_of, signs_under
from handover_tui.judge.offline.layout import lay_out
from handover_tui.sources.markdown import note_passages
from handover_tui.text.decoding import with_plain_spaces

Array = NDArray[np.float32]
KINDS = Chances._fields
FEWEST_AUTHORS = 4
FOLDS = 4
UNITS = 32
EPOCHS = 9
BATCH = 256
LEARNING_RATE = 0.004
DECAY = 0.3
DROPPED_SIGNS = 0.4
DROPPED_UNITS = 0.1
BESIDE_WEIGHT = 0.1
MAYBE_WEIGHT = 0.5


@dataclass
class Examples:
    """A row for each sentence."""

    signs: list[set[str]] = field(default_factory=list)
    authors: list[str] = field(default_factory=list)
    blocks: list[tuple[str, int]] = field(default_factory=list)
    kinds: list[set[str]] = field(default_factory=list)
    """Those of the labels on its lines."""
    labels: list[tuple[str, list[int]]] = field(default_factory=list)
    """Each label's kind, and the rows on its lines."""


def read_examples(folder: Path, labels_file: Path) -> Examples:
    by_file = defaultdict(list)
    for line in labels_file.read_text(encoding="utf-8").splitlines():
        label = json.loads(line)
        by_file[label["file"]].append(label)
    examples = Examples()
    for name, labels in sorted(by_file.items()):
        text = with_plain_spaces((folder / name).read_text(encoding="utf-8", errors="replace"))
        rows_on = defaultdict(list)
        blocks = [block for block in lay_out(note_passages(text, name), {}) if block.is_read]
        for block, in_note in zip(blocks, signs_in_note(blocks), strict=True):
            shared = signs_under(block.parent) | signs_around(block) | in_note
            for at, sentence in enumerate(block.sentences):
                for number in range(sentence.passage.lines[0], sentence.passage.lines[1] + 1):
                    rows_on[number].append(len(examples.signs))
                examples.signs.append(shared | signs_of(block, at))
                examples.authors.append(Path(name).name.split("__")[0])
                examples.blocks.append((name, block.first.block))
                examples.kinds.append(set())
        for label in labels:
            first, last = label["lines"]
            rows = sorted({row for number in range(first, last + 1) for row in rows_on[number]})
            examples.labels.append((label["kind"], rows))
            for row in rows:
                examples.kinds[row].add(label["kind"])
    return examples


def common_signs(examples: Examples, fewest: int) -> list[str]:
    by_author: dict[str, set[str]] = defaultdict(set)
    for author, signs in zip(examples.authors, examples.signs, strict=True):
        by_author[author] |= signs
    counts = Counter(sign for signs in by_author.values() for sign in signs)
    return sorted(sign for sign, count in counts.items() if count >= fewest)


def matrix(examples: Examples, names: list[str]) -> csr_array:
    columns = {name: column for column, name in enumerate(names)}
    rows = [sorted(columns[sign] for sign in signs if sign in columns) for signs in examples.signs]
    starts = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(starts[-1], np.float32), np.concatenate(rows), starts), (len(rows), len(names)))


def targets(examples: Examples, chances: Array | None) -> Array:
    """A label is on lines, which may hold several sentences. It goes to the likeliest of them.

    The others count a little as background, and those under `maybe` as whatever else they seem to be.
    """
    wanted = np.zeros((len(examples.signs), len(KINDS)), np.float32)
    wanted[:, 0] = [BESIDE_WEIGHT * (kinds != {"maybe"}) if kinds else 1 for kinds in examples.kinds]
    if chances is not None:
        rows = [row for row, kinds in enumerate(examples.kinds) if kinds == {"maybe"}]
        seeming = chances[rows] * [BESIDE_WEIGHT, *[1] * (len(KINDS) - 1)]
        wanted[rows] = MAYBE_WEIGHT * seeming / seeming.sum(axis=1, keepdims=True)
    for kind, rows in examples.labels:
        if kind in KINDS and rows:
            alike = [
                KINDS.index(name) for name in (("hard", "rule") if kind in ("hard", "rule") else (kind,))
            ]
            fits = np.array([0.3 * ("no cue" not in examples.signs[row]) for row in rows])
            if chances is not None:
                fits += chances[rows][:, alike].sum(axis=1)
            fits[0] += 0.1
            row = rows[int(fits.argmax())]
            wanted[row, 0] = 0
            wanted[row, KINDS.index(kind)] += 1
    return wanted


def train(signs: csr_array, wanted: Array) -> list[Array]:
    """The hidden and the output layer, by Adam with dropout and weight decay. The seed is fixed."""
    chance = np.random.default_rng(0)
    shapes = ((0.03, (signs.shape[1], UNITS)), (0.2, (UNITS, len(KINDS))))
    layers = [chance.normal(0, spread, shape).astype(np.float32) for spread, shape in shapes]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    count = -(-len(wanted) // BATCH)
    batches = [
        batch for _ in range(EPOCHS) for batch in np.array_split(chance.permutation(len(wanted)), count)
    ]
    for step, batch in enumerate(batches, 1):
        inputs, goal = signs[batch], wanted[batch]
        inputs.data *= (chance.random(inputs.nnz) > DROPPED_SIGNS) / np.float32(1 - DROPPED_SIGNS)
        kept = (chance.random((len(batch), UNITS)) > DROPPED_UNITS) / np.float32(1 - DROPPED_UNITS)
        hidden = np.maximum(inputs @ layers[0], 0) * kept
        error = (softmax(hidden @ layers[1], axis=1) * goal.sum(axis=1, keepdims=True) - goal) / BATCH
        slopes = (inputs.T @ (error @ layers[1].T * kept * (hidden > 0)), hidden.T @ error)
        rate = LEARNING_RATE * (1 - step / (len(batches) + 1))
        for layer, slope, mean, square in zip(layers, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.001 * (slope * slope - square)
            layer *= 1 - rate * DECAY
            layer -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 3e-4)
    return layers


def predict(layers: list[Array], signs: csr_array) -> Array:
    return np.asarray(softmax(np.maximum(signs @ layers[0], 0) @ layers[1], axis=1), np.float32)


def fold_of(author: str) -> int:
    return zlib.crc32(f"x{author}".encode()) % FOLDS


def held_out(examples: Examples, signs: csr_array, wanted: Array) -> tuple[Array, list[list[Array]]]:
    """Each sentence's chances by a fit that saw nothing of its author, and those fits."""
    folds = np.array([fold_of(author) for author in examples.authors])
    chances, fits = np.zeros_like(wanted), []
    for fold in range(FOLDS):
        seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        fits.append(train(signs[seen], wanted[seen]))
        chances[unseen] = predict(fits[-1], signs[unseen])
    return chances, fits


def calibration(examples: Examples, chances: Array) -> dict[str, list[float]]:
    """Platt's scaling, on each block's likeliest sentence. An entry is right if its lines have any label."""
    steps = chances[:, -1]
    entries = 1 - chances[:, 0] - steps
    found = {}
    for what, own, other in (("entry", entries, steps), ("next", steps, entries)):
        best = {examples.blocks[row]: row for row in np.argsort(own) if own[row] > max(0.1, other[row])}
        rows = sorted(best.values())
        kinds = [
            examples.kinds[row] & {"next", "maybe"} if what == "next" else examples.kinds[row] for row in rows
        ]
        found[what] = platt(logit(np.clip(own[rows], 1e-6, 1 - 1e-6)), np.array(list(map(bool, kinds))))
    return found


def platt(scores: Array, is_right: NDArray[np.bool_]) -> list[float]:
    def loss(line: NDArray[np.float64]) -> float:
        scaled = line[0] * scores.astype(np.float64) + line[1]
        return float((np.logaddexp(0, scaled) - is_right * scaled).sum() + (line[0] - 1) ** 2 + line[1] ** 2)

    return [round(float(value), 3) for value in minimize(loss, [1.0, 0.0]).x]


def weights_file(names: list[str], layers: list[Array], scaling: dict[str, list[float]]) -> bytes:
    step = float(np.abs(layers[0]).max()) / 127
    rows = (np.round(layers[0] / step) + ZERO).astype(np.uint8)
    output = [[round(float(weight) * step, 7) for weight in row] for row in layers[1].T]
    head = json.dumps({"version": WEIGHTS_VERSION, "calibration": scaling, "output": output})
    return "\n".join([head, "\t".join(names), ""]).encode() + rows.tobytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--labels", type=Path)
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    parser.add_argument("--fewest-authors", type=int, default=FEWEST_AUTHORS)
    arguments = parser.parse_args()
    examples = read_examples(arguments.folder, arguments.labels or arguments.folder / "labels.jsonl")
    if len(set(map(fold_of, examples.authors))) < FOLDS:
        parser.error("there are too few authors to hold some out: add notes by others")
    names = common_signs(examples, arguments.fewest_authors)
    signs = matrix(examples, names)
    wanted = targets(examples, held_out(examples, signs, targets(examples, None))[0])
    scaling = calibration(examples, held_out(examples, signs, wanted)[0])
    arguments.out.write_bytes(weights_file(names, train(signs, wanted), scaling))
    print(f"{len(wanted):,} sentences and {len(names):,} signs: wrote {arguments.out}")


if __name__ == "__main__":
    main()
