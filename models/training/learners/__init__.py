"""The eight learning-to-rank methods that the paper compares. Only `indexer evaluate` uses them."""

from collections.abc import Callable

from models.lambdamart import RankingData
from models.training.learners.linear import adarank, coordinate_ascent
from models.training.learners.lists import Scorer
from models.training.learners.neural import listnet, ranknet
from models.training.learners.rankboost import rankboost
from models.training.learners.trees import lambdamart, mart, random_forest

Learner = Callable[[RankingData], Scorer]  # some list must have two different grades

LEARNERS: dict[str, Learner] = {
    "LambdaMART": lambdamart,
    "MART": mart,
    "Random forests": random_forest,
    "RankNet": ranknet,
    "ListNet": listnet,
    "RankBoost": rankboost,
    "AdaRank": adarank,
    "Coordinate ascent": coordinate_ascent,
}
