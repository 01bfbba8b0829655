"""A small help desk: its documents, a simulated log, and labels."""

import json
from itertools import combinations, permutations

TOPICS = {
    "network": ["vpn", "wifi", "proxy", "router"],
    "printing": ["printer", "toner", "paper", "scanner"],
    "mail": ["inbox", "spam", "outlook", "signature"],
}
WORDS = [word for words in TOPICS.values() for word in words] + ["close", "account", "heron", "closure", "guide"]
LABELLED = [(f"{a} {b}", topic) for topic, words in TOPICS.items() for a, b in permutations(words, 2)]


def write_desk(folder):
    documents = [{"id": topic, "title": " ".join(words), "category": topic} for topic, words in TOPICS.items()]
    documents += [{"id": f"guide-{n}", "title": f"Guide {n}", "category": list(TOPICS)[n % 3]} for n in range(130)]
    documents += [{"id": "secret", "title": "Heron", "acl": ["hr"]}, {"id": "closing", "title": "Close an account"}]
    (folder / "docs.jsonl").write_text("\n".join(map(json.dumps, documents)))

    clicks = [(query, topic, f"{query}-{n}", "") for query, topic in LABELLED for n in range(5)]
    clicks += [("heron account closure", "secret", f"hr-{n}", "") for n in range(10)]
    clicks += [("heron account closure", "closing", "hr-0", "")]  # a stray click
    clicks += [("close account", "closing", f"staff-{n}", "") for n in range(10)]
    clicks += [("close account pw Example123", "closing", "careless", f"visit-{n}") for n in range(20)]
    clicks += [("close account of nobody", "closing", "", f"anonymous-{n}") for n in range(20)]
    clicks += [("close account of four", "closing", f"staff-{n % 4}", "") for n in range(20)]
    clicks += [("CLOSE  ACCOUNT now" if n else "close account now", "closing", f"staff-{n}", "") for n in range(5)]
    _write(folder / "clicks.csv", "query,doc_id,user_id,session_id", clicks)

    _write(folder / "classes.csv", "query,label", LABELLED)
    pairs = [(a, b, int(x == y)) for (a, x), (b, y) in combinations(LABELLED[::2], 2)]
    _write(folder / "pairs.csv", "query_a,query_b,label", pairs)
    return folder


def _write(path, header, rows):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
