"""Tells a turn that only answers the agent from one that asks for something new.

Chat frameworks make a run of each turn, with the end user's message as its goal, which is often
"Yes". A reply is known by its words: it adds few to those of the message that it answers.
"""

import re
from collections.abc import Iterable, Sequence

from console.core.access.actors import Actor
from console.db.bulk import update_row
from console.lib.text.words import UNSPACED, plain_terms
from sessions_app import eventtypes, hooks
from sessions_app.messages import parts_of
from sessions_app.models import Event, Run

#: The new words that an answer may bring, beyond one for each word that it takes up.
NEW_IN_AN_ANSWER = 5
#: After an action, fewer of the agent's words than this may only name the next thing like it.
TAKEN_UP_AFTER_ACTING = 3
#: So few words ask for nothing: they are a "yes", an id or a greeting.
TERSE = 1
MESSAGES_READ = 5
CHARACTERS_READ = 4000

QUESTION = re.compile("[?\uff1f\u061f\u037e]")
_UNSPACED = re.compile(f"[{UNSPACED}]")


def link_to_opener(actor: Actor, run: Run, events: Sequence[Event]) -> None:
    """If the goal is the end user's reply among these events, note the turn that it goes on with.

    A goal that a program worded itself differs from the message, and stands.
    """
    goal = " ".join((run.goal or "").split())
    if run.opener_id or run.forked_from_id or goal not in _said_by("user", events):
        return
    earlier = Run.objects.filter(session=run.session_id, pk__lt=run.pk).order_by("-pk")
    previous = earlier.select_related("opener").only("goal", "opener__goal").first()
    if previous is None or not (opener := previous.opener or previous).goal:
        return
    said = previous.events.filter(type=eventtypes.MESSAGE).only("run", "type", "data")
    prompt = next(iter(_said_by("assistant", said.order_by("-seq")[:MESSAGES_READ])), "")
    if is_reply(goal, prompt, opener.goal, acted=bool(hooks.effects_of(actor, previous))):
        run.opener = opener
        update_row(run, ["opener"])


def is_reply(message: str, prompt: str, request: str, *, acted: bool = False) -> bool:
    """Whether `message`, sent after the agent's `prompt`, goes on with `request`.

    `acted` says that the agent has just done something, after which a new request is likelier.
    """
    words = _words(message)
    fresh = words - set(plain_terms(prompt[-CHARACTERS_READ:]))
    taken_up = _count(words - fresh)
    new = _count(fresh - set(plain_terms(request[:CHARACTERS_READ])))
    if not prompt or _count(words) <= TERSE:
        return bool(prompt)
    if _count(_words(request)) <= TERSE:
        return False
    was_asked = QUESTION.search(prompt) is not None
    if acted:
        return was_asked and taken_up >= max(new, TAKEN_UP_AFTER_ACTING)
    if QUESTION.search(message):
        return new <= taken_up
    return (was_asked or taken_up > 0) and new <= NEW_IN_AN_ANSWER + taken_up


def _words(text: str) -> set[str]:
    """Without numbers, ids and addresses, which are what an answer gives."""
    tokens = re.findall(f"[{UNSPACED}]+|[^\\s{UNSPACED}]+", text[:CHARACTERS_READ])
    plain = [token for token in tokens if not re.search(r"[\d@_]", token)]
    return set(plain_terms(" ".join(plain), telling=True))


def _count(words: set[str]) -> float:
    """A script without spaces gives about four terms for each word."""
    return sum(0.25 if _UNSPACED.match(word) else 1 for word in words)


def _said_by(role: str, events: Iterable[Event]) -> list[str]:
    return [
        " ".join(part.data["content"].split())
        for event in events
        if event.type == eventtypes.MESSAGE
        for part in parts_of(event.type, event.data)
        if part.type == eventtypes.MESSAGE
        and part.data["role"] == role
        and isinstance(part.data["content"], str)
    ]
