"""Finite populations, and how far the infinite models predict them."""

from gadyn.finite.climbing import Climbs, hill_climb
from gadyn.finite.conditions import Condition, Fitness, MeanFitness, Share
from gadyn.finite.runs import Runs
from gadyn.finite.simulation import simulate
from gadyn.finite.timing import acceleration, waiting_time
from gadyn.finite.waiting import Acceleration, WaitingTime

__all__ = [
    "Acceleration",
    "Climbs",
    "Condition",
    "Fitness",
    "MeanFitness",
    "Runs",
    "Share",
    "WaitingTime",
    "acceleration",
    "hill_climb",
    "simulate",
    "waiting_time",
]
