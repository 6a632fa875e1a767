"""Where a value stands in an utterance."""

Span = tuple[int, int]


def locate(text: str, words: str) -> Span | None:
    """The first place where the text has these whole words, in any letter case.

    >>> locate("North, not northeast", "north"), locate("northeast", "east")
    ((0, 5), None)
    """
    lowered, words = text.lower(), words.lower()
    start = lowered.find(words) if words and len(lowered) == len(text) else -1
    while start >= 0:
        stop = start + len(words)
        if not lowered[start - 1 : start].isalnum() and not lowered[stop : stop + 1].isalnum():
            return start, stop
        start = lowered.find(words, start + 1)
    return None
