"""How curves are followed."""

from dataclasses import dataclass, fields

from gacore.errors import InputError
from gacore.validation import COUNT, Bounds


@dataclass(frozen=True, kw_only=True)
class ContinuationOptions:
    """Step controls for a diagram. The defaults suit every model, so these are for finer figures and for checks.

    Lengths are in a metric in which 1 is far: a state changes by its own size, or a mutation rate by a factor of e.

    Parameters
    ----------
    longest_step
        The longest step. The default gives some ten points to an S-shaped bend, which is enough to draw it.
    shortest_step
        A branch stalls when a step this short fails. Shorter ones would be lost in the points' own errors.
    turn
        The angle in radians by which a step aims to turn. Twice this is refused, as it may be another branch.
    predictor_error
        How far off the predictor aims to be, over the step's length. Newton's method then needs about three steps.
    resolution
        Branches that pass closer than this are taken to cross. Rounding blurs a true crossing over not much less.
    clearance
        How far from a kink a branch is solved on either side. The kink's place is good to the square of this.
    most_points
        A branch ends, incomplete, after this many.

    Examples
    --------
    >>> import gadyn as gd
    >>> model = gd.UnitationModel(gd.GA(gd.Needle(10, 6)))
    >>> fine = gd.bifurcation_diagram(model, options=gd.ContinuationOptions(longest_step=0.05))
    >>> [round(fold, 10) for fold in fine.folds]
    [0.0837023081, 0.1130855316]
    """

    longest_step: float = 0.8
    shortest_step: float = 1e-9
    turn: float = 0.3
    predictor_error: float = 0.05
    resolution: float = 1e-4
    clearance: float = 1e-5
    most_points: int = 5000

    def __post_init__(self) -> None:
        for item in fields(self):
            bounds = COUNT if item.type is int else Bounds(0, 1, excludes_low=True)
            object.__setattr__(self, item.name, item.type(bounds.check(item.name, getattr(self, item.name))))  # type: ignore[operator]
        if self.shortest_step >= self.longest_step:
            raise InputError(f"shortest_step is {self.shortest_step}, but must be less than longest_step")
