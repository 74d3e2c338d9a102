"""The search for a language's phrases among a batch's words, in arrays."""

import numpy as np

from lexspan.tagging.enrichers.context import scopes
from lexspan.tagging.enrichers.context.cues import Entry, Phrase
from lexspan.text.hashing import Hashes
from lexspan.text.words import Ints


class Lexicon:
    """A file's phrases as a trie over word numbers, which whole arrays of words walk at once.

    Node 0 is "no phrase", and node k is the phrase that is just word number k.
    """

    def __init__(self, entries: dict[Phrase, Entry]) -> None:
        self._words = _WordNumbers(list({key: None for phrase in entries for key in phrase}))
        self.entries = [Entry(scopes.WORD)] * (len(self._words.numbers) + 1)
        """By node."""
        edges: dict[tuple[int, int], int] = {}
        listed = []
        for phrase, entry in entries.items():
            node, *rest = (self._words.numbers[key] for key in phrase)
            for word in rest:
                node = edges.setdefault((node, word), len(self.entries))
                if node == len(self.entries):
                    self.entries.append(Entry(scopes.WORD))
            self.entries[node] = entry
            listed.append(node)
        self._later_word = len(self.entries)
        self.entries.append(Entry(scopes.NOTHING))
        # `_children` is a table of nodes by words, kept flat. Nodes without children share its first row.
        parents, width = sorted({parent for parent, _ in edges}), len(self._words.numbers) + 1
        self._rows = np.zeros(len(self.entries), np.int64)
        self._rows[parents] = np.arange(1, len(parents) + 1) * width
        self._children = np.zeros((len(parents) + 1) * width, np.int32)
        for (parent, word), child in edges.items():
            self._children[self._rows[parent] + word] = child
        self._goes_on = self._rows > 0
        self._is_listed = np.isin(np.arange(len(self.entries)), listed)
        self.roles = np.array([ord(entry.role) for entry in self.entries], np.uint8)
        kinds = [{cue.kind for cue in entry.cues} for entry in self.entries]
        self.looks_ahead = np.array([not own.issubset(scopes.BACKWARD) for own in kinds])
        self.looks_behind = np.array([not own.isdisjoint(scopes.BACKWARD) for own in kinds])
        self.is_cue = self.looks_ahead | self.looks_behind
        self.marks = _marks(entries)
        self._marks_cue = np.array([False, *(key in self.marks for key in self._words.numbers)])

    def numbers(self, keys: Hashes) -> Ints:
        """Each word's number, or 0 if no phrase has it."""
        return self._words(keys)

    def marks_cue(self, numbers: Ints) -> np.ndarray:
        """Whether each word may be part of a cue. Every cue has one such word."""
        return self._marks_cue.take(numbers)

    def nodes(self, numbers: Ints, opens: np.ndarray) -> Ints:
        """At each word, the node of the phrase that starts there. The leftmost wins, and then the longest.

        No phrase runs into a word that `opens` a line. That array has one more place, which is true.
        """
        first = self._goes_on.take(numbers).nonzero()[0]
        found, widths = numbers.copy(), np.zeros(len(numbers), np.int32)
        nodes, width = numbers.take(first), 1
        while len(first):
            following = first + width
            children = self._children.take(self._rows.take(nodes) + numbers.take(following, mode="clip"))
            alive = children.nonzero()[0]
            alive = alive[~opens.take(following.take(alive))]
            first, nodes, width = first.take(alive), children.take(alive), width + 1
            is_whole = self._is_listed.take(nodes)
            found[first[is_whole]], widths[first[is_whole]] = nodes[is_whole], width
        starts, later, reach = widths.nonzero()[0], list[int](), 0
        for start, end in zip(starts.tolist(), (starts + widths.take(starts)).tolist(), strict=True):
            if start >= reach:
                later += range(start + 1, end)
                reach = end
        found[later] = self._later_word
        return found


def _marks(entries: dict[Phrase, Entry]) -> set[int]:
    """Few and rare words, such that each cue has one: its longest, unless a shorter cue's will do."""
    marks: set[int] = set()
    for phrase in sorted(entries, key=len):
        if entries[phrase].cues and marks.isdisjoint(phrase):
            marks.add(entries[phrase].longest_word)
    return marks


class _WordNumbers:
    """Numbers some keys from 1, and looks up whole arrays in a table in which no two share a slot."""

    def __init__(self, keys: list[int]) -> None:
        self.numbers = {key: number for number, key in enumerate(keys, 1)}
        self._keys = np.array([0, *keys], np.uint64)
        bits = (len(keys) ** 2 // 8).bit_length()  # then about one multiplier in fifty parts them all
        self._shift = np.uint64(64 - bits)
        for attempt in range(1, 2**32):
            self._multiplier = np.uint64(pow(0x9E3779B97F4A7C15, attempt, 2**64))
            if len(set(self._slots(self._keys[1:]).tolist())) == len(keys):
                break
        self._table = np.zeros(2**bits, np.uint16)
        self._table[self._slots(self._keys[1:])] = np.arange(1, len(keys) + 1)

    def _slots(self, keys: Hashes) -> Ints:
        return ((keys * self._multiplier) >> self._shift).view(np.int64)

    def __call__(self, keys: Hashes) -> Ints:
        numbers = self._table.take(self._slots(keys)).astype(np.int64)
        numbers *= self._keys.take(numbers) == keys
        return numbers
