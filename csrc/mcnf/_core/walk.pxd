# The one tree builder: walks depth first with an explicit stack, under either schedule, and fills a tile.

from libc.math cimport INFINITY
from libcpp.vector cimport vector

from mcnf._core.buds cimport MAX_STEPS, Bud, Nursery
from mcnf._core.fetch cimport fetch_children
from mcnf._core.forest cimport Forest, Site, Span
from mcnf._core.influence cimport after_sibling, before_children, leverage_of, look_ahead
from mcnf._core.meter cimport Meter, exhausted
from mcnf._core.paper cimport depth_charge, follow_paper
from mcnf._core.pins cimport (
    FEW_LINKS, FIRST_FREE, GONE, UNTOUCHED, Change, Mark, Pins, here, is_absent, leave, pin, presence, undo,
)
from mcnf._core.real cimport LANES, Real, total
from mcnf._core.recursion cimport Interval, add_child, add_gate, empty_gate, if_present
from mcnf._core.schedule cimport Option, Outlook, Schedule
from mcnf._core.tile cimport SETTLED, Tile, add_node, add_row, clear, collapse, deepen, sweep
from mcnf._core.types cimport allot, ticks

cdef extern from *:
    const Py_ssize_t TILE_SIZE "(MCNF_LANES == 1 ? 1024 : 64)"  # nodes and rows; they fit the fastest cache

cdef enum:
    CACHED_LINKS = 1 << 21
    OPENING_EFFORT = 16
    BUD_EFFORT = 24
    LAST_GAIN = 4  # a gate that promises less seldom has a child worth opening, and asking stalls the lanes

# One open node on the path from the root.
ctypedef struct Frame:
    Interval f          # over the gates that were not opened
    Interval gathered   # over the children that were not opened, in the gate at hand
    Real stake
    Real leverage       # of the next child
    Real presence
    int variable
    int depth           # its budget L
    Option* option      # the gate at hand
    Option* end
    const int* child    # in the ring: the child at hand, and the end of the gate
    const int* stop
    int unswept         # the first of its children that is not collapsed
    Py_ssize_t size     # of the tile when it had no child that is not collapsed
    Mark before         # the node's own preprocessing
    int* pinned         # its own pin, in the path
    Mark before_gate

# One thread's working state for the trees of a forest. After an exception it must be dropped.
ctypedef struct Walk:
    Pins pins
    Schedule schedule
    Tile tile
    Py_ssize_t tile_size    # a larger subtree is swept and collapsed
    vector[Frame] frames    # by level
    Nursery* nursery        # takes the buds, or is NULL
    vector[int]* dropped    # takes triples (level, node, clause) from the paper's preprocessing, or is NULL
    # The stacks are reserved for the worst case. Only the pages that get used are ever mapped.
    vector[int] names
    vector[int] path
    vector[Real] cells
    vector[Change] trail
    vector[Option] options


cdef inline int prepare(Walk* walk, Forest forest, size_t changes, size_t options) except -1 nogil:
    """`changes` and `options` are the most that one path from a root can need."""
    cdef Pins* pins = &walk.pins
    allot(walk.names, forest.clauses.num_clauses + forest.clauses.num_vars)
    walk.names.resize(forest.clauses.num_clauses + forest.clauses.num_vars, UNTOUCHED)
    walk.path.reserve(changes + 1)
    walk.cells.reserve(changes + FIRST_FREE + 1)
    walk.trail.reserve(changes + FIRST_FREE + 1)
    walk.options.reserve(options + 1)
    pins.sites, pins.links, pins.spans = forest.sites.data(), forest.links.data(), forest.spans.data()
    pins.ring, pins.turn = forest.ring.data(), forest.turn.data()
    pins.start, pins.members = forest.clauses.start.data(), forest.clauses.members.data()
    pins.num_cliques, pins.outgrows_cache = forest.num_cliques, forest.links.size() > CACHED_LINKS
    pins.gates, pins.variables = walk.names.data(), walk.names.data() + forest.clauses.num_clauses
    pins.cells, pins.trail, pins.path = walk.cells.data(), walk.trail.data(), walk.path.data()
    pins.height = FIRST_FREE
    pins.cells[<int>GONE], pins.cells[<int>UNTOUCHED] = 0, 1
    walk.tile.sites, walk.tile.num_cliques, walk.tile_size = pins.sites, pins.num_cliques, TILE_SIZE
    walk.frames.resize(1)
    return clear(&walk.tile)


cdef inline bint follows_paper(const Walk* walk) noexcept nogil:
    return LANES == 1 and walk.schedule.paper


cdef inline int spend(Walk* walk, Meter meter, ticks effort) except -1 nogil:
    """Out of budget or time, nothing more is opened, and the tree ends with true bounds."""
    if exhausted(meter, effort):
        walk.schedule.opening = INFINITY
        if meter.halted or not walk.nursery:
            walk.schedule.bar = INFINITY
    return 0


cdef inline Outlook consider(Walk* walk, int x, const Frame* parent, int depth, Real leverage) noexcept nogil:
    cdef Option* options = parent.end if parent else walk.options.data()
    if follows_paper(walk):
        return follow_paper(
            &walk.pins, x, parent.pinned if parent else walk.pins.path, options,
            depth <= 0 or walk.schedule.bar > 1, walk.schedule.point,
        )
    cdef int entry = parent.option.gate if parent else -1
    cdef const Site* site = &walk.pins.sites[x]
    if LANES > 1 and parent.option.gain < LAST_GAIN and site.last - site.first <= FEW_LINKS:
        return look_ahead(&walk.pins, x, entry, options, leverage, walk.schedule.bar, True)
    return look_ahead(&walk.pins, x, entry, options, leverage, walk.schedule.bar, False)


cdef inline Frame* push_frame(
    Walk* walk, int level, int x, int depth, Option* options, int count
) except NULL nogil:
    if <size_t>level == walk.frames.size():
        walk.frames.resize(level + 1)
    if <size_t>level + 2 == walk.tile.levels.size():
        deepen(&walk.tile)
    cdef Frame* frame = &walk.frames[level]
    frame.variable, frame.depth, frame.option, frame.end = x, depth, options, options + count
    frame.f, frame.before, frame.pinned = Interval(1, 1), here(&walk.pins), walk.pins.path
    frame.unswept, frame.size = walk.tile.levels[level + 1].num_nodes, walk.tile.size
    return frame


cdef inline int open_node(Walk* walk, Frame* frame, const Outlook* outlook, Mark before) except -1 nogil:
    cdef int level = frame - walk.frames.data()
    cdef Py_ssize_t cell
    for cell in range(before.height, walk.pins.height if LANES == 1 and walk.dropped else 0):
        walk.dropped.push_back(level)
        walk.dropped.push_back(walk.tile.levels[level].num_nodes - 1)
        walk.dropped.push_back(walk.pins.trail[cell].name - walk.pins.gates)
    if LANES > 1:  # F is 0 in lanes where the variable is forced
        frame.f.lo = frame.f.hi = outlook.free
    if walk.pins.outgrows_cache:
        fetch_children(&walk.pins, frame.option, frame.end, walk.schedule.opening)
    frame.stake, frame.before = outlook.stake, before
    pin(&walk.pins, frame.variable)
    return 0


cdef inline int add_bud(Walk* walk, Meter meter, const Frame* frame, int level) except -1 nogil:
    """Leave the gate at hand to be opened later, together with others that are reached by the same link."""
    cdef Nursery* nursery = walk.nursery
    cdef const Option* option = frame.option
    cdef int count = walk.pins.path - walk.path.data()
    nursery.buds.push_back(Bud(
        total(option.p.lo), total(option.p.hi), total(frame.stake), option.link, frame.variable, walk.pins.peeled,
        level, walk.tile.levels[level].num_rows, count, False, nursery.steps.size(), NULL,
    ))
    nursery.steps.insert(nursery.steps.end(), walk.path.data(), walk.pins.path)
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
    leave(&walk.pins, frame.option.gate)
    frame.option += 1
    return 0


cdef inline void skip_absent(const Pins* pins, Frame* frame) noexcept nogil:
    while frame.child != frame.stop and is_absent(pins, frame.child[0], frame.option.gate < pins.num_cliques):
        frame.child += 1


cdef inline void open_gate(Walk* walk, Frame* frame) noexcept nogil:
    cdef Pins* pins = &walk.pins
    cdef const Span* span = &pins.spans[frame.option.link]
    cdef int gate = frame.option.gate
    cdef bint clique = gate < pins.num_cliques
    frame.before_gate = here(pins)
    # A clique stays pinned while its children are visited, which sets its other members to 1.
    if not clique:
        leave(pins, gate)
    if follows_paper(walk):
        frame.child, frame.stop = pins.members + pins.start[gate], pins.members + pins.start[gate + 1]
        frame.gathered = empty_gate(False)
    else:
        frame.child, frame.stop = pins.ring + span.start, pins.ring + span.stop
        if span.stop - span.start > 1:  # hubs go first: they are seldom 0, and then the rest matter little
            frame.child = pins.ring + 2 * pins.start[gate]
            frame.stop = frame.child + (span.stop - span.start + (span.start > 2 * pins.start[gate]))
        frame.gathered = before_children(pins, frame.option, clique)
        frame.leverage = leverage_of(pins, frame.option, frame.stake)
    skip_absent(pins, frame)


cdef inline int next_gate(Walk* walk, Meter meter, Frame* frame, int level) except -1 nogil:
    """Open the next gate that is worth it and return True, and settle those before it."""
    while frame.option != frame.end:
        if frame.option.gain > walk.schedule.opening:
            open_gate(walk, frame)
            return True
        settle_gate(walk, meter, frame, level)
    return False


cdef inline int close_gate(Walk* walk, Frame* frame, int level) except -1 nogil:
    undo(&walk.pins, frame.before_gate)
    add_row(&walk.tile, level, frame.option.gate, frame.gathered)
    leave(&walk.pins, frame.option.gate)
    frame.option += 1
    return 0


cdef inline void next_child(Pins* pins, Frame* frame) noexcept nogil:
    cdef int done = frame.child[0]
    frame.child += 1
    skip_absent(pins, frame)
    if frame.child != frame.stop and frame.option.gate >= pins.num_cliques:
        pin(pins, done)


cdef inline int visit_child(Walk* walk, Meter meter, Frame* frame, int level) except -1 nogil:
    """Open the child at hand and return True, or settle it as a leaf."""
    cdef int x = frame.child[0]
    cdef int depth = frame.depth - (depth_charge(frame.option.width) if follows_paper(walk) else 1)
    cdef bint clique = frame.option.gate < walk.pins.num_cliques
    cdef Real present = presence(&walk.pins, x, clique)
    cdef Mark before = here(&walk.pins)
    cdef Outlook outlook = consider(walk, x, frame, depth, frame.leverage * present)
    cdef Interval q = if_present(outlook.q, present, clique)
    spend(walk, meter, outlook.effort)
    if not clique:
        frame.leverage = after_sibling(frame.leverage, q, &walk.pins.sites[x])
    if outlook.gain > walk.schedule.bar and depth > 0:
        meter.spent += OPENING_EFFORT
        frame = push_frame(walk, level + 1, x, depth, frame.end, outlook.count)
        frame.presence = present
        open_node(walk, frame, &outlook, before)
        return True
    if follows_paper(walk):
        add_node(&walk.tile, level + 1, x, outlook.f, 1)
        undo(&walk.pins, before)
    else:
        frame.gathered = add_child(frame.gathered, q, clique)
    return False


cdef inline int close_node(Walk* walk, Frame* frame, int level) except -1 nogil:
    undo(&walk.pins, frame.before)
    add_node(&walk.tile, level, frame.variable, frame.f, frame.presence)
    cdef Frame* parent = frame - (level > 0)
    if level and walk.tile.size - parent.size > walk.tile_size:
        sweep(&walk.tile, level, parent.unswept)
        collapse(&walk.tile, level, True)
        parent.unswept, parent.size = walk.tile.levels[level].num_nodes, walk.tile.size
    return 0


cdef inline int descend(Walk* walk, Meter meter) except -1 nogil:
    """Build everything below the open root, and close it."""
    cdef Frame* frame = walk.frames.data()
    cdef int level = 0
    while True:
        while not next_gate(walk, meter, frame, level):
            close_node(walk, frame, level)
            if level == 0:
                return 0
            level, frame = level - 1, frame - 1
            next_child(&walk.pins, frame)
            if frame.child != frame.stop:
                break
            close_gate(walk, frame, level)
        while frame.child != frame.stop:
            if visit_child(walk, meter, frame, level):
                level += 1
                frame = &walk.frames[level]
                break
            next_child(&walk.pins, frame)
        else:
            close_gate(walk, frame, level)
