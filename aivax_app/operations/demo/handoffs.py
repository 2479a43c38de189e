"""Writes the closed hand-off behind a sample conversation that reached the team, and its rating."""

from datetime import timedelta
from random import Random

from aivax_app.chat.tables import Handoff, HandoffStatus, HelpRating
from aivax_app.operations.demo import script
from aivax_app.store.database import Db
from aivax_app.transcripts.tables import Conversation

_SHARE_WHO_RATE, _SHARE_WHO_COMMENT = 0.8, 0.6
_SCORE_ODDS = {5: 10, 4: 6, 3: 2, 2: 2}


def write(db: Db, conversation: Conversation, member_name: str, random: Random) -> None:
    began = conversation.created_at
    replied = began + timedelta(seconds=random.randint(40, 600))
    ended = replied + timedelta(minutes=random.randint(3, 40))
    handoff = Handoff(
        client_id=str(conversation.client_id),
        person_id=str(conversation.person_id),
        status=HandoffStatus.ENDED,
        asked_by="visitor",
        member_name=member_name,
        closed_by=member_name,
        created_at=began,
        taken_at=replied,
        first_reply_at=replied,
        ended_at=ended,
        is_listed=False,
    )
    db.add(handoff)
    db.flush()
    rating = HelpRating(handoff_id=handoff.id, asked_at=ended, is_dismissed=True)
    if random.random() < _SHARE_WHO_RATE:
        [score] = random.choices(list(_SCORE_ODDS), list(_SCORE_ODDS.values()))
        rating.score, rating.rated_at = score, ended
        if random.random() < _SHARE_WHO_COMMENT:
            rating.comment = script.phrase("praise" if score >= 4 else "grumble", "en", random)
    db.add(rating)
