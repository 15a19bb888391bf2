"""Curves of solutions, by pseudo-arclength continuation. Nothing here knows a GA.

A `ContinuationProblem` gives the equations, a `Stepper` moves along their curve under `ContinuationOptions`, stop
conditions end it and say why, and `events` solves for what happens on the way.
"""
