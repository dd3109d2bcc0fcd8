"""Strings and graphs as counts of their parts. The string and graph kernels are dot products of these."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import pairwise
from typing import Literal

import numpy as np
from scipy.sparse import csr_matrix

from riskcard.errors import RiskcardError
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.frame import Frame, code_text
from riskcard.schema.text import text_key

MOST_STEPS = 100  # letters in a substring, or rounds of relabelling


def substrings(text: str, length: int) -> Counter[str]:
    """The spectrum: how often each run of `length` characters occurs."""
    return Counter(text[i : i + length] for i in range(len(text) - length + 1))


def subtrees(text: str, depth: int) -> Counter[str]:
    """Weisfeiler-Lehman counts. In each round a node's label takes in the sorted labels of its neighbours."""
    labels, neighbours = _read_graph(text)
    counts = Counter(f"0 {label}" for label in labels.values())
    for step in range(1, depth + 1):
        joined = {
            node: " ".join([labels[node], *sorted(map(labels.__getitem__, neighbours[node]))])
            for node in labels
        }
        labels = {node: blake2b(label.encode(), digest_size=12).hexdigest() for node, label in joined.items()}
        counts.update(f"{step} {label}" for label in labels.values())
    return counts


def _read_graph(text: str) -> tuple[dict[str, str], dict[str, set[str]]]:
    """From paths such as `1:c-2:o-3:c 1-3 4`, where `:` gives a node its label."""
    labels: dict[str, str] = {}
    neighbours: dict[str, set[str]] = {}
    for path in re.findall(r"[^\s,;]+", text):
        nodes = []
        for node, _, label in (step.partition(":") for step in path.split("-")):
            if not node or (label and labels.get(node, "") not in ("", label)):
                raise RiskcardError(
                    f"{path[:60]!r} is no path in a graph. Write paths as '1:c-2:o-3:c 1-3', with no spaces "
                    "inside one, and at most one label for each node."
                )
            labels[node] = label or labels.get(node, "")
            neighbours.setdefault(node, set())
            nodes.append(node)
        for first, second in pairwise(nodes):
            neighbours[first].add(second)
            neighbours[second].add(first)
    return labels, neighbours


@dataclass(frozen=True)
class Documents:
    """How strings or graphs are counted."""

    kind: Literal["string", "graph"]
    steps: int  # the length of a substring, or the rounds of relabelling
    normalise: bool

    def counts(self, texts: Sequence[str], vocabulary: dict[str, int], *, grow: bool = False) -> csr_matrix:
        """A row per text and a column per part in the vocabulary, which takes in new parts if `grow`."""
        columns, amounts, starts = [], [], [0]
        for text in texts:
            parts = (substrings if self.kind == "string" else subtrees)(text, self.steps)
            size = sum(count**2 for count in parts.values()) ** 0.5 if self.normalise else 1.0
            for part, count in parts.items():
                if grow or part in vocabulary:
                    columns.append(vocabulary.setdefault(part, len(vocabulary)))
                    amounts.append(count / size)
            starts.append(len(columns))
        shape = (len(texts), max(len(vocabulary), 1))
        return csr_matrix((amounts, columns, starts), shape, dtype=np.float64).sorted_indices()


def read_texts(frame: Frame, j: int) -> tuple[list[str], Ints]:
    """A column's distinct texts, and each row's position among them.

    As with levels, letter case and repeated spaces do not count. A blank is the empty text.
    """
    codes: Floats = frame.values[:, j]
    if (levels := frame.levels[j]) is None:
        codes, levels = code_text(codes.tolist())
    return [*map(text_key, levels), ""], np.nan_to_num(codes, nan=len(levels)).astype(np.int64)
