"""How well each card that a run may see answers a query."""

from collections.abc import Sequence
from functools import partial
from uuid import UUID

from memory_app.search.embedders import Vector
from memory_app.search.meaning import with_meaning
from memory_app.search.models import Entry
from memory_app.search.ranking import WordRanking
from memory_app.serving.builder import Scorer
from memory_app.serving.parts import Memory

BATCH = 500


def word_scores(query: str, cards: Sequence[Memory]) -> dict[UUID, float]:
    # By position, since hashing ids would take longer than the ranking.
    counts = dict(enumerate([card.counts for card in cards]))
    lengths = dict(enumerate([card.length for card in cards]))
    found = WordRanking(counts, lengths).plain(query)
    return {cards[position].id: score for position, score in found.items()}


def scores(query: str, cards: Sequence[Memory]) -> dict[UUID, float]:
    """Above zero for each result. It may call a model, so hold no lock."""
    ids = [card.id for card in cards]
    by_words = _ranking(cards).refined(query)
    return with_meaning(query, by_words, ids, lambda model: _vectors(cards, model))


def scorer(query: str | None, topic: str) -> Scorer:
    """Only a query that the agent chose is worth the wait for a model."""
    return partial(scores, query) if query and query.strip() else partial(word_scores, topic)


def best_first(query: str, cards: Sequence[Memory]) -> list[tuple[Memory, float]]:
    found = scores(query, cards)
    results = [(card, found[card.id]) for card in cards if card.id in found]
    return sorted(results, key=lambda result: -result[1])


def _ranking(cards: Sequence[Memory]) -> WordRanking[UUID]:
    counts = {card.id: card.counts for card in cards}
    return WordRanking(counts, {card.id: card.length for card in cards})


def _vectors(cards: Sequence[Memory], model: str) -> list[Vector | None]:
    lacking = [card for card in cards if model not in card.vectors and not card.restricted]
    for start in range(0, len(lacking), BATCH):
        batch = {card.id: card for card in lacking[start : start + BATCH]}
        rows = Entry.objects.filter(card__in=batch, embedded_by=model)
        for card_id, version, vector in rows.values_list("card", "card__served_version", "vector"):
            if vector and version == batch[card_id].version:
                batch[card_id].vectors[model] = bytes(vector)
    return [card.vectors.get(model) for card in cards]
