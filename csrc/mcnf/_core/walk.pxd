# The one tree builder: walks depth first with an explicit stack, under either schedule, and fills a tile.

from libc.math cimport INFINITY
from libcpp.vector cimport vector

from mcnf._core.buds cimport BUD_EFFORT, MAX_STEPS, Bud, Nursery, Steps
from mcnf._core.fetch cimport fetch_children
from mcnf._core.forest cimport Forest
from mcnf._core.influence cimport after_sibling, leverage_of, look_ahead
from mcnf._core.meter cimport Meter, exhausted
from mcnf._core.paper cimport depth_charge, follow_paper
from mcnf._core.pins cimport (
    FIRST_FREE, GONE, UNTOUCHED, Change, Mark, Pins, Step, here, is_absent, leave, pin, presence, undo,
)
from mcnf._core.real cimport BATCH, LANES, Mask, Real, total
from mcnf._core.recursion cimport Interval, add_child, add_gate, empty_gate, if_present
from mcnf._core.schedule cimport PAPER, PLAIN, SLACK, Kind, Option, Outlook, Schedule
from mcnf._core.site cimport FEW_LINKS, SPARE_GATES, Site, members_of, place_of, site_at, spans_of
from mcnf._core.survey cimport before_children
from mcnf._core.tile cimport SETTLED, Tile, add_node, add_row, clear, collapse, deepen, sweep
from mcnf._core.types cimport allot, ticks

cdef extern from *:
    const Py_ssize_t TILE_SIZE "(MCNF_LANES == 1 ? 1024 : 64)"  # nodes and rows; they fit the fastest cache
    const int MAX_DEPTH "(MCNF_LANES == 1 ? 1024 : 64)"  # of an adaptive tree

cdef enum:
    CACHED_MASKS = 1 << 19
    OPENING_EFFORT = 16
    SHORTEST_LOOK = 1 << 12
    LONGEST_LOOK = 1 << 23
    LAST_GAIN = 4  # a gate that promises less seldom has a child worth opening, and asking takes time

# One open node on the path from the root.
ctypedef struct Frame:
    Interval f          # over the gates that were not opened
    Interval gathered   # over the children that were not opened, in the gate at hand
    Real stake
    Real leverage       # of the next child
    Real presence
    Real peak           # with its own pin, if there are slacks
    Real next_peak      # also with those of the children so far, in the gate at hand
    const Site* site
    int depth           # its budget L
    Option* option      # the gate at hand
    Option* end
    const int* child    # the child at hand and the end of the gate: places, or variables in the paper's order
    const int* stop
    int unswept         # the first of its children that is not collapsed
    Py_ssize_t size     # of the tile when it had no child that is not collapsed
    Mark before         # the node's own preprocessing
    Step* pinned        # its own pin, in the path
    Mark before_gate

# One thread's working state for the trees of a forest. After an exception it must be dropped.
ctypedef struct Walk:
    Pins pins
    Schedule schedule
    Tile tile
    Py_ssize_t tile_size    # a larger subtree is swept and collapsed
    vector[Frame] frames    # by level
    int deepest             # the number of levels that the frames and the tile have room for
    const int* first        # as in the forest's clauses
    bint is_scattered
    Nursery* nursery        # takes the buds, or is NULL
    vector[int]* dropped    # takes triples (level, node, clause) from the paper's preprocessing, or is NULL
    # The stacks are reserved for the worst case. Only the pages that get used are ever mapped.
    vector[Mask] masks
    vector[Step] path
    vector[Real] cells
    vector[Change] trail
    vector[Option] options


cdef inline int start_tile(Walk* walk) except -1 nogil:
    walk.deepest = 0
    return clear(&walk.tile)


cdef inline int prepare(Walk* walk, Forest forest, size_t changes, size_t options) except -1 nogil:
    """`changes` and `options` are the most that one path from a root can need."""
    cdef Pins* pins = &walk.pins
    allot(walk.masks, forest.clauses.num_vars + forest.clauses.num_clauses + SPARE_GATES)
    walk.masks.resize(forest.clauses.num_vars + forest.clauses.num_clauses + SPARE_GATES, UNTOUCHED)
    walk.path.reserve(changes + 1)
    walk.cells.reserve(FIRST_FREE + (changes if LANES > 1 else 0))
    walk.trail.reserve(changes + FIRST_FREE + 1)
    walk.options.reserve(options + 4)
    pins.words, pins.places, pins.turn = forest.words.data(), forest.places.data(), forest.turn.data()
    pins.slacks = forest.slacks.data()
    pins.start, pins.members = forest.clauses.start.data(), forest.clauses.members.data()
    pins.num_cliques, walk.is_scattered = forest.num_cliques, forest.is_scattered
    pins.masks, pins.cells = walk.masks.data() + forest.clauses.num_vars, walk.cells.data()
    pins.trail, pins.path, pins.height = walk.trail.data(), walk.path.data(), FIRST_FREE
    pins.cells[<int>GONE], pins.cells[<int>UNTOUCHED] = 0, 1
    walk.first = forest.clauses.first.data()
    walk.tile.words, walk.tile.num_cliques, walk.tile_size = pins.words, pins.num_cliques, TILE_SIZE
    return start_tile(walk)


cdef inline Schedule adaptive(Forest forest, double opening) noexcept nogil:
    return Schedule(1, opening, MAX_DEPTH, PLAIN if forest.slacks.empty() else SLACK, False, LONGEST_LOOK)


cdef inline Schedule as_in_paper(int depth, bint point) noexcept nogil:
    return Schedule(1, 1, depth, PAPER, point, LONGEST_LOOK)


cdef inline void adopt(Walk* walk, Schedule schedule, Meter meter) noexcept nogil:
    """For the next tree, whose looks stay within its budget."""
    schedule.look = min(max(meter.budget - meter.spent, SHORTEST_LOOK), schedule.look)
    walk.schedule = schedule


cdef inline int spend(Walk* walk, Meter meter, ticks effort) except -1 nogil:
    """Out of budget or time, nothing more is opened, and the tree ends with true bounds."""
    if exhausted(meter, effort):
        walk.schedule.opening = INFINITY
        if meter.halted or not walk.nursery:
            walk.schedule.bar = INFINITY
    return 0


cdef inline Outlook consider(
    Walk* walk, const Site* site, const Frame* parent, int depth, Real leverage, Real* peak, Kind kind
) noexcept nogil:
    cdef Option* options = parent.end if parent else walk.options.data()
    if kind == PAPER:
        return follow_paper(
            &walk.pins, site, parent.pinned if parent else walk.pins.path, options,
            depth <= 0 or walk.schedule.bar > 1, walk.schedule.point,
        )
    cdef int entry = parent.option.gate if parent else -1
    if kind != SLACK:
        peak = NULL
    cdef bint is_leaf = parent and parent.option.gain < LAST_GAIN and site.count <= FEW_LINKS
    if LANES > 1 or kind == SLACK:  # a copy for leaves would gain little here, and is slow to compile
        return look_ahead(&walk.pins, site, entry, options, leverage, peak, &walk.schedule, is_leaf)
    if is_leaf:
        return look_ahead(&walk.pins, site, entry, options, leverage, peak, &walk.schedule, True)
    return look_ahead(&walk.pins, site, entry, options, leverage, peak, &walk.schedule, False)


cdef inline Frame* push_frame(
    Walk* walk, int level, const Site* site, int depth, Option* options, int count
) except NULL nogil:
    if level == walk.deepest:
        walk.deepest += 1
        walk.frames.resize(walk.deepest)
        deepen(&walk.tile)
    cdef Frame* frame = &walk.frames[level]
    frame.site, frame.depth, frame.option, frame.end = site, depth, options, options + count
    frame.f, frame.before, frame.pinned = Interval(1, 1), here(&walk.pins), walk.pins.path
    frame.unswept, frame.size = walk.tile.levels[level + 1].num_nodes, walk.tile.size
    return frame


cdef inline int open_node(
    Walk* walk, Frame* frame, const Outlook* outlook, Mark before, const Real* peak, Kind kind
) except -1 nogil:
    cdef int level = frame - walk.frames.data(), i
    if kind == PAPER:
        for i in range(walk.pins.path - before.path if walk.dropped else 0):
            walk.dropped.push_back(level)
            walk.dropped.push_back(walk.tile.levels[level].num_nodes - 1)
            walk.dropped.push_back(before.path[i].index)
        frame.before = before
    elif walk.is_scattered:
        fetch_children(&walk.pins, frame.option, frame.end, walk.schedule.opening, False)
        if walk.masks.size() > CACHED_MASKS:
            fetch_children(&walk.pins, frame.option, frame.end, walk.schedule.opening, True)
    if LANES > 1:  # F is 0 in lanes where the variable is forced
        frame.f.lo = frame.f.hi = outlook.free
    if kind == SLACK:
        frame.peak = peak[0]
    frame.stake = outlook.stake
    pin(&walk.pins, frame.site)
    return 0


cdef inline int store_steps(Nursery* nursery, const Step* path, int count) except -1 nogil:
    """Make the nursery's steps end with a path. That of a node's later bud only extends the one before."""
    cdef int i, shared = nursery.buds.back().num_steps if nursery.buds.size() else 0
    for i in reversed(range(shared)):
        if shared > count or path[i].index != nursery.steps[nursery.steps.size() - shared + i]:
            shared = 0
            break
    for i in range(shared, count):
        nursery.steps.push_back(path[i].index)
    return 0


cdef inline int add_bud(Walk* walk, Meter meter, const Frame* frame, int level) except -1 nogil:
    """Leave the gate at hand to be opened later, together with others of its stem."""
    cdef const Option* option = frame.option
    cdef int x = ~frame.site.mask, count = walk.pins.path - walk.path.data()
    cdef int link = walk.first[x] + (option.span - spans_of(frame.site))
    cdef int stem = option.gate
    if option.span.size == 1 and not option.span.soft:
        stem = site_at(walk.pins.words, members_of(walk.pins.words, option.span)[0]).mask
    store_steps(walk.nursery, walk.path.data(), count)
    walk.nursery.buds.push_back(Bud(
        total(option.p.lo), total(option.p.hi), total(frame.stake), total(frame.peak), link, stem, x,
        walk.pins.peeled, walk.tile.levels[level].num_rows, level, count,
        count + BATCH * (walk.pins.height - FIRST_FREE), 0, Steps(offset=walk.nursery.steps.size() - count),
    ))
    meter.spent += BUD_EFFORT + count
    return add_row(&walk.tile, level, SETTLED, option.p)


cdef inline int settle_gate(Walk* walk, Meter meter, Frame* frame, int level) except -1 nogil:
    """Keep the bounds that the gate at hand has. A root keeps them apart, since 1 - F is wanted there."""
    cdef bint may_bud = LANES == 1 and walk.nursery and walk.pins.path - walk.path.data() <= MAX_STEPS
    if may_bud and frame.option.gain > walk.schedule.bar:
        add_bud(walk, meter, frame, level)
    elif level == 0:
        add_row(&walk.tile, level, SETTLED, frame.option.p)
    else:
        frame.f = add_gate(frame.f, frame.option.p)
    return 0


cdef inline const Site* child_at_hand(const Pins* pins, const Frame* frame, Kind kind) noexcept nogil:
    return site_at(pins.words, pins.places[frame.child[0]] if kind == PAPER else frame.child[0])


cdef inline bint find_child(const Pins* pins, Frame* frame, Kind kind) noexcept nogil:
    """Skip the members that are absent, and say whether one is left."""
    while frame.child != frame.stop:
        if not is_absent(pins, child_at_hand(pins, frame, kind), frame.option.gate < pins.num_cliques):
            return True
        frame.child += 1
    return False


cdef inline void open_gate(Walk* walk, Frame* frame, Kind kind) noexcept nogil:
    cdef Pins* pins = &walk.pins
    cdef int gate = frame.option.gate
    cdef bint clique = gate < pins.num_cliques
    # A clique stays pinned while its children are visited, which sets its other members to 1.
    if not clique:
        leave(pins, gate)
    frame.before_gate = here(pins)
    if kind == PAPER:
        frame.child, frame.stop = pins.members + pins.start[gate], pins.members + pins.start[gate + 1]
        frame.gathered = empty_gate(False)
    else:
        frame.child = members_of(pins.words, frame.option.span)
        frame.stop = frame.child + frame.option.span.size
        frame.gathered = before_children(pins, frame.option, clique)
        frame.leverage = leverage_of(pins, frame.option, frame.stake)
    if kind == SLACK:
        frame.next_peak = frame.peak


cdef inline int next_gate(Walk* walk, Meter meter, Frame* frame, int level, Kind kind) except -1 nogil:
    """Open the next gate that is worth it and return True, and settle those before it."""
    while frame.option != frame.end:
        if frame.option.gain > walk.schedule.opening:
            open_gate(walk, frame, kind)
            return True
        settle_gate(walk, meter, frame, level)
        leave(&walk.pins, frame.option.gate)
        frame.option += 1
    return False


cdef inline int close_gate(Walk* walk, Frame* frame, int level) except -1 nogil:
    undo(&walk.pins, frame.before_gate)
    add_row(&walk.tile, level, frame.option.gate, frame.gathered)
    if frame.option.gate < walk.pins.num_cliques:
        leave(&walk.pins, frame.option.gate)
    frame.option += 1
    return 0


cdef inline bint next_child(Pins* pins, Frame* frame, Kind kind) noexcept nogil:
    cdef const Site* done = child_at_hand(pins, frame, kind)
    frame.child += 1
    if not find_child(pins, frame, kind):
        return False
    if frame.option.gate >= pins.num_cliques:
        pin(pins, done)
    return True


cdef inline int visit_child(Walk* walk, Meter meter, Frame* frame, int level, Kind kind) except -1 nogil:
    """Open the child at hand and return True, or settle it as a leaf."""
    cdef const Site* site = child_at_hand(&walk.pins, frame, kind)
    cdef int depth = frame.depth - (depth_charge(frame.option.width) if kind == PAPER else 1)
    cdef bint clique = frame.option.gate < walk.pins.num_cliques
    cdef Real present = presence(&walk.pins, site, clique)
    cdef Mark before = here(&walk.pins)
    cdef Outlook outlook = consider(walk, site, frame, depth, frame.leverage * present, &frame.next_peak, kind)
    cdef Interval q = if_present(outlook.q, present, clique)
    spend(walk, meter, outlook.effort)
    if not clique:
        frame.leverage = after_sibling(frame.leverage, q, site)
    if outlook.gain > walk.schedule.bar and depth > 0:
        meter.spent += OPENING_EFFORT
        frame = push_frame(walk, level + 1, site, depth, frame.end, outlook.count)
        frame.presence = present
        open_node(walk, frame, &outlook, before, &(frame - 1).next_peak, kind)
        return True
    if kind == PAPER:
        add_node(&walk.tile, level + 1, place_of(walk.pins.words, site), site.odds, outlook.f, 1)
        undo(&walk.pins, before)
    else:
        frame.gathered = add_child(frame.gathered, q, clique)
    return False


cdef inline int close_node(Walk* walk, Frame* frame, int level) except -1 nogil:
    undo(&walk.pins, frame.before)
    add_node(&walk.tile, level, place_of(walk.pins.words, frame.site), frame.site.odds, frame.f, frame.presence)
    cdef Frame* parent = frame - (level > 0)
    if level and walk.tile.size - parent.size > walk.tile_size:
        sweep(&walk.tile, level, parent.unswept)
        collapse(&walk.tile, level, True)
        parent.unswept, parent.size = walk.tile.levels[level].num_nodes, walk.tile.size
    return 0


cdef inline int descend(Walk* walk, Meter meter, Kind kind) except -1 nogil:
    """Build everything below the open root, and close it."""
    cdef Frame* frame = walk.frames.data()
    cdef int level = 0
    cdef bint has_child
    while True:
        if next_gate(walk, meter, frame, level, kind):
            has_child = find_child(&walk.pins, frame, kind)
        else:
            close_node(walk, frame, level)
            if level == 0:
                return 0
            level, frame = level - 1, frame - 1
            has_child = next_child(&walk.pins, frame, kind)
        while has_child:
            if visit_child(walk, meter, frame, level, kind):
                level += 1
                frame = &walk.frames[level]
                break
            has_child = next_child(&walk.pins, frame, kind)
        else:
            close_gate(walk, frame, level)
