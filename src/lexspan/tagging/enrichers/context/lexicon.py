"""The search for a language's phrases among a batch's words, in arrays."""

from collections import Counter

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
        # Only a node that has children gets a row of the table. Row 0 leads nowhere.
        parents = sorted({parent for parent, _ in edges})
        self._rows = np.zeros(len(self.entries), np.int64)
        self._rows[parents] = np.arange(1, len(parents) + 1)
        self._children = np.zeros((len(parents) + 1, len(self._words.numbers) + 1), np.int64)
        for (parent, word), child in edges.items():
            self._children[self._rows[parent], word] = child
        self._goes_on = self._rows > 0
        self._is_listed = np.isin(np.arange(len(self.entries)), listed)
        self.roles = np.array([ord(entry.role) for entry in self.entries], np.uint8)
        kinds = [{cue.kind for cue in entry.cues} for entry in self.entries]
        self.looks_ahead = np.array([not own.issubset(scopes.BACKWARD) for own in kinds])
        self.looks_behind = np.array([not own.isdisjoint(scopes.BACKWARD) for own in kinds])
        self.is_cue = self.looks_ahead | self.looks_behind
        # Each cue is marked by the one of its words that the fewest other phrases have.
        others = Counter(key for phrase, entry in entries.items() if not entry.cues for key in phrase)
        marks = {min(phrase, key=others.__getitem__) for phrase, entry in entries.items() if entry.cues}
        self._marks_cue = np.array([False, *(key in marks for key in self._words.numbers)])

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
        first = np.flatnonzero(self._goes_on.take(numbers))
        nodes, width = numbers.take(first), 1
        longest: dict[int, tuple[int, int]] = {}
        while len(first):
            nodes = self._children[self._rows.take(nodes), numbers.take(first + width, mode="clip")]
            alive = np.flatnonzero((nodes > 0) & ~opens.take(first + width))
            first, nodes, width = first.take(alive), nodes.take(alive), width + 1
            whole = self._is_listed.take(nodes)
            for start, node in zip(first[whole].tolist(), nodes[whole].tolist(), strict=True):
                longest[start] = start + width, node
        found, reach = numbers.copy(), 0
        for start in sorted(longest):
            if start >= reach:
                reach, found[start] = longest[start]
                found[start + 1 : reach] = self._later_word
        return found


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
