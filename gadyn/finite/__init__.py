"""Finite populations, and how far the infinite models predict them."""

from gadyn.finite.climbing import Climbs, hill_climb
from gadyn.finite.conditions import Condition, Fitness, MeanFitness, Share
from gadyn.finite.cross_validation import CrossValidation, cross_validate
from gadyn.finite.markov import MarkovChain
from gadyn.finite.runs import Runs
from gadyn.finite.simulation import simulate
from gadyn.finite.sweeps import sweep
from gadyn.finite.waiting import acceleration, waiting_time
from gadyn.finite.waiting_summaries import Acceleration, WaitingTime

__all__ = [
    "Acceleration",
    "Climbs",
    "Condition",
    "CrossValidation",
    "Fitness",
    "MarkovChain",
    "MeanFitness",
    "Runs",
    "Share",
    "WaitingTime",
    "acceleration",
    "cross_validate",
    "hill_climb",
    "simulate",
    "sweep",
    "waiting_time",
]
