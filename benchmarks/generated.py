"""Made-up documents and simulated clicks of any size, in a made-up language whose words follow Zipf's law."""

from pathlib import Path

import numpy as np
import polars as pl

SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]
RESULTS = 10


def generate(folder: Path, documents: int, body_words: int, rows: int) -> None:
    """docs.jsonl, clicks.csv, and queries.txt with searches that the log has and has not seen."""
    random = np.random.default_rng(0)
    size = int(150 * (documents * (10 + body_words)) ** 0.4)  # Heaps' law
    words = pl.Series(["".join(syllables) for syllables in random.choice(SYLLABLES, (size, 3))])
    chances = 1 / (np.arange(size) + 20)

    def draw(*shape: int) -> np.ndarray:
        return random.choice(size, shape, p=chances / chances.sum())

    def texts(numbers: np.ndarray) -> pl.Series:
        return words.gather(numbers.ravel()).reshape(numbers.shape).arr.join(" ")

    titles = draw(documents, 10)
    ids = pl.Series(range(documents)).cast(pl.String)
    columns = {"id": ids, "title": texts(titles), "team": np.arange(documents) % 100}
    pl.DataFrame(columns | ({"body": texts(draw(documents, body_words))} if body_words else {})).write_ndjson(
        folder / "docs.jsonl"
    )

    searches = rows // RESULTS
    answers = random.integers(documents, size=searches // 4 + 2000)
    needs = texts(np.column_stack([titles[answers, :2], draw(len(answers), 1)]))
    need = (random.random(searches) ** 2 * (searches // 4)).astype(int).repeat(RESULTS)
    search, position = np.divmod(np.arange(rows), RESULTS)
    right = position == need % RESULTS
    shown = np.where(right, answers[need], (need * 7919 + position * 104_729) % documents)
    pl.DataFrame(
        {
            "timestamp": 1_767_225_600 + search * (7_776_000 // searches),
            "user_id": random.integers(searches // 15, size=searches)[search],
            "search_id": search,
            "query": needs.gather(need),
            "doc_id": shown,
            "position": position + 1,
            "clicked": random.random(rows) < np.where(right, 1, 0.03) / np.sqrt(position + 1),
        }
    ).write_csv(folder / "clicks.csv")
    (folder / "queries.txt").write_text("\n".join(needs.tail(4000).unique(maintain_order=True).shuffle(0)))
