"""`indexer queries pretrain`."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import torch
import transformers

from corpus.errors import ClickrankError
from corpus.settings import Settings
from indexer.encoders import locate
from indexer.queries.origin import Origin
from indexer.training.history import History
from indexer.training.release import MEMO, opened_history, say
from models.click_model import weigh_clicks
from models.query_graph import QueryGraph, destinations
from models.training.distillation import Pretrained
from models.training.gebert.pretraining import Pretraining, default_steps
from models.training.gebert.tuning import DEVICE, Tuner
from ranking.queries.store import About, QueryStore

MIN_NODES, MAX_NODES = 20, 30_000


def pretrain(settings: Settings, gnn: str, strategy: str, steps: int | None) -> None:
    # Always from the plain encoder, so that what the log has lost is lost here too.
    origin = Origin.named(Origin.named(settings.encoder).plain)
    pretrained, log_read = origin.load(), datetime.now(UTC)
    with opened_history(settings.model_copy(update={"encoder": origin.name}), settings.data / MEMO) as history:
        graph = build_graph(history)
    texts = [history.material.queries[query].text for query in graph.queries]
    steps = steps or default_steps(len(graph))
    say(f"Training for {steps:,} steps on {len(graph):,} queries and {graph.edges.nnz // 2:,} edges ({DEVICE})")
    Pretraining(Tuner(pretrained, texts), graph, steps).run(gnn, strategy)
    store = QueryStore(settings.data)
    with store.replacing("encoder", About(encoder=origin.plain, log_read=log_read)) as folder:
        save_encoder(pretrained, origin, folder)
    print(f"The encoder is in {store.folder / 'encoder'}. Classifiers and matchers trained from now on start from it.")


def build_graph(history: History) -> QueryGraph:
    graph = QueryGraph.of(destinations(weigh_clicks(history.log)), MAX_NODES, np.random.default_rng(0))
    if len(graph) < MIN_NODES:
        raise ClickrankError(
            f"the log is too small to pre-train on: {len(graph)} queries share a clicked document with another, and "
            f"it takes {MIN_NODES}. `train-classifier` and `train-matcher` work without pre-training"
        )
    return graph


def save_encoder(pretrained: Pretrained, origin: Origin, folder: Path) -> None:
    """As a Hugging Face folder, which `--encoder` takes. This leaves the model in half precision."""
    pretrained.model.to(torch.float16).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(locate(origin.name)).save_pretrained(folder)
