"""Where crowns end on stairs: on a landing, since a bundle costs what its shallowest bud does."""

from mcnf.canopy import effort_that_fits
from mcnf.curve import Sample, is_landing
from mcnf.stairs import next_landing, stride_below
from mcnf.stands import Trees

_LIGHT_PROBE = 1 / 64  # of the trees, since they are alike
_FEWEST_PROBED = 8
_ROOM = 0.42  # of the budget for crowns, since that is shared out by guesswork
_LEAST_USE = 3  # times the effort of a landing, for crowns on it and their first wave
_BEYOND_LANDING = 2.5  # times its effort; a crown there does not pay for less
_BEYOND_FIRST = 1.5  # the same, where the choice is between that crown and none
_NEGLIGIBLE = 1 / 30  # of the effort that is needed; a crown may well take that, even if its bundles are full
BARE_LANDINGS = 2  # down to the second, each gate is met once, so no buds share a stem


def landings_for(
    trees: Trees, known: list[Sample], size: float, full: float, needed: float, target: float
) -> list[Sample]:
    """Down to the one nearest a size, or the first whose bundles are full.

    The list is empty if there turns out to be no such landing.
    """
    landings, share = list(known), max(_LIGHT_PROBE, _FEWEST_PROBED / len(trees.all))
    most = min(needed, _ROOM * min(trees.run.reach / 2, effort_that_fits(trees.grower.forest, trees.run)))
    while (below := next_landing(landings, trees)).effort <= most:
        effort = landings[-1].effort
        if below.effort * effort > 1.5 * size**2 or (effort > full and below.effort > _NEGLIGIBLE * needed):
            break
        if not trees.run.has_room_for(_LEAST_USE * below.effort):
            break
        found = trees.probe(below, share)
        if not 2 * effort < found.effort < most or not found.width:
            break
        beyond = found.effort * (1 - target / found.width) / effort  # the next step's part
        if beyond < (_BEYOND_LANDING if len(landings) > BARE_LANDINGS else _BEYOND_FIRST):
            break
        if not is_landing(found, trees.probe(stride_below(found), share)):
            return []
        landings.append(found)
    return landings
