"""Describes a text by how it differs from one that the page has. `assets/chat/live-draft.js` applies that.

Edits are read in order: a string is added, a positive number keeps that many code points of the old text, and
a negative one drops that many. Whatever is left of the old text is kept.
"""

Edits = list[int | str]


def between(old: str, new: str) -> Edits:
    """One replacement, which suits a text that changes near its end."""
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    return [edit for edit in (head, head + tail - len(old), new[head : len(new) - tail]) if edit]


def between_lines(old: str, new: str) -> Edits:
    """A replacement in each line, which suits small changes throughout, such as citations."""
    found: Edits = []
    kept = 0
    pairs = min(old.count("\n"), new.count("\n"))
    for before, after in zip(old.split("\n", pairs), new.split("\n", pairs), strict=True):
        passed = 0
        for edit in between(before, after) if before != after else ():
            if isinstance(edit, int) and edit > 0:
                kept += edit
            else:
                found += [kept, edit] if kept else [edit]
                kept = 0
            passed += abs(edit) if isinstance(edit, int) else 0
        kept += len(before) + 1 - passed
    return found


def _common_length(one: str, other: str) -> int:
    """Of their beginnings. Comparing halves is far quicker than a loop over characters."""
    same, most = 0, min(len(one), len(other))
    while same < most:
        middle = (same + most + 1) // 2
        if other.startswith(one[same:middle], same):
            same = middle
        else:
            most = middle - 1
    return same
