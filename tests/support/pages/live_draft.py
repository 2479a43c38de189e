"""What `assets/chat/live-draft.js` does, for pages without a browser."""

import json


def edited(text, edits):
    pieces, at = [], 0
    for edit in edits:
        if isinstance(edit, str):
            pieces.append(edit)
        else:
            pieces.append(text[at : at + edit] if edit > 0 else "")
            at += abs(edit)
    return "".join(pieces) + text[at:]


class LiveDraft:
    def __init__(self):
        self.id, self.updates, self._text = "", 0, ""

    def update(self, mark, *edits):
        if isinstance(mark, str):
            self.id, self.updates, self._text = mark, 0, ""
        else:
            assert mark == self.updates
        self.updates, self._text = self.updates + 1, edited(self._text, edits)

    @property
    def shown(self):
        return json.loads(self._text or '{"parts": []}')

    @property
    def html(self):
        return "".join(part.get("html", "") for part in self.shown["parts"])

    def whole(self, content):
        """A stored message's content, which may come as edits to this draft."""
        if isinstance(content, str):
            return content
        assert (content["draft"], content["updates"]) == (self.id, self.updates)
        return edited(self.html, content["edits"])
