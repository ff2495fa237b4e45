"""Grows computation trees depth first into a tile, under either schedule, and has the tile swept."""

cimport cython
from libc.math cimport INFINITY, log1p
from libcpp.vector cimport vector

from mcnf._core.clauses cimport arity, degree
from mcnf._core.forest cimport CLIQUE_MASS, Forest, Span
from mcnf._core.influence cimport SMALL_LEVERAGE, after_sibling, before_children, leverage_of, look_ahead
from mcnf._core.memo cimport MAX_GATES, Key, Memo, Record, note, recall
from mcnf._core.meter cimport Meter, charge, exhausted
from mcnf._core.paper cimport depth_charge, follow_paper
from mcnf._core.pins cimport Change, Mark, Pins, here, pin, undo
from mcnf._core.recursion cimport DOWN, TINY, UP, Interval, add_child, add_gate, empty_gate, node_chance
from mcnf._core.schedule cimport Option, Outlook, Schedule
from mcnf._core.tile cimport Tile, add_node, add_row
from mcnf._core.types cimport allot, prefetch, ticks
from mcnf._core.wide cimport Chance, logarithm, narrow, plus, times, widen

import numpy as np

cdef Py_ssize_t TILE_SIZE = 1 << 11
cdef size_t CACHED_LINKS = 1 << 21
cdef int MAX_DEPTH = 1 << 10         # of an adaptive tree
cdef double TRUNK_GAIN = 1.0 / 1024  # a shared tree's trunk: nodes that promise this much of the root's gain
cdef double LOSS_ERROR = 2.0**-42

# One open node on the path from the root.
ctypedef struct Frame:
    int variable
    int depth           # its budget L
    double stake
    Interval f          # over the gates that were not opened
    Option* option      # the gate at hand
    Option* end
    const int* child    # in the ring: the child at hand, and the end of the gate
    const int* stop
    double leverage
    double likely       # an upper bound on q of the child at hand, before it was opened
    Interval gathered   # over the children that were not opened
    int unswept         # the first of its children that is not collapsed
    int branch          # its number among the subtrees that hang off the trunk, or one of:
    Py_ssize_t size     # of the tile when it had no child that is not collapsed
    Mark before         # the node's own preprocessing
    Mark before_gate
    ticks spent         # when it was reached, or -1 if it is not to be remembered
    size_t logged       # its own entry in the memo's log

cdef enum:
    TRUNK = -1
    TWIG = -2

# The columns of a result.
cpdef enum Column:
    Q_LO, Q_HI, LOSS_LO, LOSS_HI, EFFORT


@cython.final
cdef class Builder:
    """One thread's working state for the trees of a forest. After an exception it must be dropped."""

    cdef Forest forest
    cdef Tile tile
    cdef Memo memo
    cdef Meter meter
    cdef Schedule schedule
    cdef double bar             # 1, or inf once the tree has to end
    cdef Pins pins
    cdef vector[int] last
    cdef vector[short] pinned
    cdef vector[double] mass
    cdef list stacks            # owns the memory behind `pins.trail`, `pins.path` and `options`
    cdef Option* options
    cdef vector[Frame] frames   # by level
    cdef int peeled
    cdef Py_ssize_t tile_size
    cdef Interval complement    # 1 - F at the root

    # Several builders can share one tree. Each walks the trunk and grows every `shares`-th branch.
    cdef int share, shares
    cdef int branches_seen
    cdef double trunk_gain
    cdef vector[Interval] branches  # F, by branch

    cdef bint recording
    cdef vector[int] dropped    # triples (level, node, clause), from the paper's preprocessing

    def __init__(self, Forest forest):
        cdef size_t links = forest.links.size()
        cdef int x
        self.forest, self.tile, self.memo = forest, Tile(forest.num_cliques), Memo(forest)
        with nogil:
            for x in range(forest.clauses.num_vars):
                self.last.push_back(forest.sites[x].first + degree(forest.clauses, x))
            self.pinned.resize(forest.clauses.num_vars)
            allot(self.mass, forest.mass.size())
            self.mass = forest.mass
        self.stacks = []
        self.options = <Option*>self.stack((links + 1) * sizeof(Option))
        self.pins = Pins(
            forest.sites.data(), forest.links.data(), forest.spans.data(), forest.ring.data(),
            forest.clauses.start.data(), forest.num_cliques, links > CACHED_LINKS,
            self.last.data(), self.pinned.data(), self.mass.data(),
            <Change*>self.stack((links + forest.mass.size()) * sizeof(Change)),
            <int*>self.stack(self.last.size() * sizeof(int)),
        )

    cdef void* stack(self, size_t size) except NULL:
        """Room for the worst case. Only the pages that get used are ever mapped."""
        cdef double[::1] memory = np.empty(size // 8 + 1)
        self.stacks.append(memory)
        return &memory[0]

    cdef void peel(self, int count) noexcept nogil:
        """Have the first `count` variables of the forest's order set to 1, and no others."""
        cdef int step = 1 if count > self.peeled else -1, t, i, e, c
        while self.peeled != count:
            t = self.peeled - (step < 0)
            self.pinned[self.forest.peeled[t]] = step > 0
            for i in range(self.forest.retired_from[t], self.forest.retired_from[t + 1]):
                c = self.forest.retired[i]
                if self.pins.outgrows_cache and 32 <= i < <int>self.forest.retired.size() - 32:
                    self.fetch_retirees(&self.forest.retired[i], 8 * step)
                self.mass[c] = self.forest.mass[c] * (step < 0)
                for e in range(self.forest.clauses.start[c], self.forest.clauses.start[c + 1]):
                    self.last[self.forest.clauses.members[e]] -= step
            self.peeled += step

    cdef inline void fetch_retirees(self, const int* gate, int stride) noexcept nogil:
        cdef const int* members = self.forest.clauses.members.data()
        cdef int e
        prefetch(self.pins.start + gate[3 * stride])
        prefetch(self.pins.mass + gate[3 * stride])
        prefetch(self.forest.mass.data() + gate[3 * stride])
        prefetch(members + self.pins.start[gate[2 * stride]])
        for e in range(self.pins.start[gate[stride]], self.pins.start[gate[stride] + 1]):
            prefetch(self.pins.last + members[e])

    cdef inline int spend(self, ticks effort) except -1 nogil:
        """Out of budget or time, nothing more is worth opening, and the tree ends with true bounds."""
        if exhausted(self.meter, effort):
            self.bar = INFINITY
        return 0

    cdef inline Outlook consider(self, int x, const Frame* parent, int depth, Option* options) noexcept nogil:
        if self.schedule.paper:
            return follow_paper(
                self.forest.clauses, &self.pins, x, parent.before_gate.path - 1 if parent else self.pins.path,
                options, depth <= 0 or self.bar > 1, self.schedule.point,
            )
        return look_ahead(
            &self.pins, x, parent.option.gate if parent else -1, options,
            parent.leverage if parent else 1 / self.schedule.threshold, self.bar,
        )

    cdef inline Frame* open_node(
        self, int level, int x, int depth, const Outlook* outlook, Option* options, Mark before
    ) except NULL nogil:
        if <size_t>level == self.frames.size():
            self.frames.resize(level + 1)
            self.tile.deepen()
        cdef Frame* frame = &self.frames[level]
        frame.variable, frame.depth, frame.stake, frame.f = x, depth, outlook.stake, Interval(1, 1)
        frame.option, frame.end, frame.before = options, options + outlook.count, before
        frame.unswept, frame.size = self.tile.levels[level + 1].num_nodes, self.tile.size
        if self.recording:
            self.record_dropped(level, before)
        pin(&self.pins, x)
        return frame

    cdef int record_dropped(self, int level, Mark mark) except -1 nogil:
        while mark.trail != self.pins.trail:
            self.dropped.push_back(level)
            self.dropped.push_back(self.tile.levels[level].num_nodes - 1)
            self.dropped.push_back(mark.trail.gate)
            mark.trail += 1
        return 0

    cdef inline void leave_gate(self, Frame* frame) noexcept nogil:
        """The node's variable leaves the gate, which deletes a clause. Its pin's undo brings it back."""
        self.pins.mass[frame.option.gate] = CLIQUE_MASS if frame.option.gate < self.pins.num_cliques else 0
        frame.option += 1

    cdef inline bint open_gate(self, Frame* frame, int level) noexcept nogil:
        """Move to the next gate that is worth opening, and settle the others with the bounds they have."""
        cdef const Span* span
        cdef bint clique
        cdef int begin
        while frame.option != frame.end and not frame.stake * frame.option.gain > self.bar:
            frame.f = add_gate(frame.f, frame.option.p)
            if level == 0:
                add_complement(&self.complement, frame.option.p)
            self.leave_gate(frame)
        if frame.option == frame.end:
            return False
        span, clique = &self.pins.spans[frame.option.link], frame.option.gate < self.pins.num_cliques
        # A clique stays pinned while its children are visited, which sets its other members to 1.
        if not clique:
            self.pins.mass[frame.option.gate] = 0
        frame.gathered, frame.before_gate = empty_gate(clique), here(&self.pins)
        begin = self.forest.clauses.start[frame.option.gate]
        if self.schedule.paper:
            frame.child = self.forest.clauses.members.data() + begin
            frame.stop = frame.child + arity(self.forest.clauses, frame.option.gate)
        else:
            frame.child, frame.stop = self.pins.ring + span.start, self.pins.ring + span.stop
            if span.stop - span.start > 1:  # hubs go first: they are seldom 0, and then the rest matter little
                frame.child = self.pins.ring + 2 * begin
                frame.stop = frame.child + (span.stop - span.start + (span.start > 2 * begin))
            frame.gathered = before_children(&self.pins, frame.option.gate, span, clique)
            frame.leverage = leverage_of(&self.pins, frame.option, frame.stake)
        self.skip_pinned(frame)
        return True

    cdef inline void skip_pinned(self, Frame* frame) noexcept nogil:
        while frame.child != frame.stop and self.pins.pinned[frame.child[0]]:
            frame.child += 1

    cdef inline void next_child(self, Frame* frame) noexcept nogil:
        cdef int done = frame.child[0]
        frame.child += 1
        self.skip_pinned(frame)
        if frame.child != frame.stop and frame.option.gate >= self.pins.num_cliques:
            pin(&self.pins, done)
            frame.leverage = after_sibling(frame.leverage, frame.likely, self.pins.sites[done].ceiling)

    cdef inline bint is_memorable(self, const Frame* parent) noexcept nogil:
        return (
            self.memo.active and parent.leverage <= SMALL_LEVERAGE and self.bar == 1
            and parent.option.gate >= self.pins.num_cliques and parent.branch != TRUNK
            and parent.depth > MAX_GATES + 2
        )

    cdef inline int recall_child(self, Frame* frame, int level) except -1 nogil:
        cdef int x = frame.child[0]
        cdef const Record* record = recall(
            self.memo, &self.pins, Key(x, frame.option.gate, frame.leverage), self.peeled,
            self.meter.budget - self.meter.spent,
        )
        if record:
            frame.likely = record.likely
            self.spend(record.effort)
            add_node(self.tile, level + 1, x, self.pins.sites[x].odds, record.f)
        return record != NULL

    cdef inline int visit_child(self, Frame* frame, int level) except -1 nogil:
        """Open the child at hand and return True, or settle it as a leaf."""
        cdef int x = frame.child[0], gate = frame.option.gate, branch = TWIG
        cdef int depth = frame.depth - (depth_charge(frame.option.width) if self.schedule.paper else 1)
        cdef ticks spent = self.meter.spent if self.is_memorable(frame) else -1
        if spent >= 0 and self.recall_child(frame, level):
            return False
        note(self.memo, ~x)
        cdef Mark before = here(&self.pins)
        cdef Outlook outlook = self.consider(x, frame, depth, frame.end)
        cdef double gain = outlook.stake * outlook.gain
        frame.likely = outlook.q.hi
        self.spend(outlook.effort)
        if gain > self.bar and depth > 0:
            if frame.branch == TRUNK:
                branch = TRUNK if gain > self.trunk_gain else self.next_branch(&outlook, x)
            if frame.branch != TRUNK or branch != TWIG:
                self.meter.spent += 16
                frame = self.open_node(level + 1, x, depth, &outlook, frame.end, before)
                frame.branch, frame.spent, frame.logged = branch, spent, self.memo.logged - 1
                return True
        if self.schedule.paper:
            add_node(self.tile, level + 1, x, self.pins.sites[x].odds, outlook.f)
            undo(&self.pins, before)
        else:
            frame.gathered = add_child(frame.gathered, outlook.q, gate < self.pins.num_cliques)
        return False

    cdef int next_branch(self, Outlook* outlook, int x) except -1 nogil:
        """The branch's number if this builder is to grow it. If not, TWIG, and what others found is used."""
        cdef int branch = self.branches_seen
        self.branches_seen += 1
        self.branches.resize(max(<int>self.branches.size(), branch + 1), Interval(0, INFINITY))
        if branch % self.shares == self.share:
            return branch
        cdef Interval known = self.branches[branch]
        outlook.f = Interval(max(outlook.f.lo, known.lo), min(outlook.f.hi, known.hi))
        outlook.q = node_chance(outlook.f, self.pins.sites[x].odds)
        return TWIG

    cdef inline int close_node(self, Frame* frame, int level) except -1 nogil:
        cdef Record* record
        undo(&self.pins, frame.before)
        add_node(self.tile, level, frame.variable, self.pins.sites[frame.variable].odds, frame.f)
        if level == 0:
            return 0
        cdef Frame* parent = frame - 1
        cdef int node = self.tile.levels[level].num_nodes - 1
        if frame.spent >= 0 and self.bar == 1:
            record = self.memo.remember(
                &self.pins, Key(frame.variable, parent.option.gate, parent.leverage), frame.logged
            )
            if record:
                self.flatten(level, node)
                record.peeled, record.effort = self.peeled, self.meter.spent - frame.spent
                record.f, record.likely = self.tile.levels[level].f[node], parent.likely
        if frame.branch >= 0 or self.tile.size - parent.size > self.tile_size:
            self.flatten(level, parent.unswept)
            parent.unswept, parent.size = node + 1, self.tile.size
        if frame.branch >= 0:
            self.branches[frame.branch] = self.tile.levels[level].f[node]
        return 0

    cdef inline int flatten(self, int level, int first_node) except -1 nogil:
        self.tile.sweep(level, first_node)
        self.tile.collapse(level, True)
        return 0

    cdef int descend(self, Frame* frame) except -1 nogil:
        """Build everything below the open root, and close it."""
        cdef int level = 0
        while True:
            while not self.open_gate(frame, level):
                self.close_node(frame, level)
                if level == 0:
                    return 0
                level, frame = level - 1, frame - 1
                self.next_child(frame)
                if frame.child != frame.stop:
                    break
                self.close_gate(frame, level)
            while frame.child != frame.stop:
                if self.visit_child(frame, level):
                    level += 1
                    frame = &self.frames[level]
                    break
                self.next_child(frame)
            else:
                self.close_gate(frame, level)

    cdef inline int close_gate(self, Frame* frame, int level) except -1 nogil:
        undo(&self.pins, frame.before_gate)
        add_row(self.tile, level, frame.option.gate, frame.gathered)
        self.leave_gate(frame)
        return 0

    cdef int grow(self, int root) except -1 nogil:
        """Build and sweep one tree. F is left in the tile."""
        cdef int row
        self.peel(self.forest.rank[root])
        self.bar = 1
        self.spend(32)
        cdef Mark before = here(&self.pins)
        cdef Outlook outlook = self.consider(root, NULL, self.schedule.depth, self.options)
        cdef Frame* frame = self.open_node(0, root, self.schedule.depth, &outlook, self.options, before)
        self.meter.spent += outlook.effort
        frame.branch = TRUNK if self.shares else TWIG
        self.trunk_gain, self.branches_seen = outlook.stake * outlook.gain * TRUNK_GAIN, 0
        self.complement = Interval(0, 0)
        if outlook.count == 0:
            frame.f, self.complement.hi = outlook.f, (1 - outlook.f.lo) * UP
        self.descend(frame)
        self.tile.sweep(0, 1)
        for row in range(1, self.tile.levels[0].num_rows):
            add_complement(&self.complement, self.tile.levels[0].rows[row].p)
        return 0

    cdef int report(self, int root, const Chance* prior, double* result) except -1 nogil:
        cdef ticks start = self.meter.spent
        self.grow(root)
        cdef Interval f = self.tile.levels[0].f[1], g = self.complement
        cdef Interval q = node_chance(f, self.pins.sites[root].odds)
        self.tile.collapse(0, False)
        result[<int>Q_LO], result[<int>Q_HI] = q.lo if q.lo >= TINY else 0, min(max(q.hi, TINY), 1)
        result[<int>LOSS_LO] = max(loss(prior, max(f.hi, TINY), g.lo) * (1 - LOSS_ERROR) - TINY, 0)
        result[<int>LOSS_HI] = loss(prior, f.lo if f.lo >= TINY else 0, g.hi) * (1 + LOSS_ERROR) + TINY
        result[<int>EFFORT] = self.meter.spent - start
        return 0

    def bound(
        self, const int[::1] roots, const double[::1] thresholds, const double[::1] budgets, Meter meter,
        *, int depth=-1, bint point=False, int share=-1, int shares=0, branches=(),
    ):
        """Bound q and the loss -ln(yes + no * F) of each root. A `depth` selects the paper's schedule.

        Returns a row of each Column for the roots that were started before time ran out, and what is
        known of the branches if the one root has `shares`.
        """
        results = np.empty((roots.shape[0], len(Column)))
        cdef double[:, ::1] rows = results
        cdef const double[:, ::1] priors = self.forest.priors
        cdef int i, done = 0
        self.meter, self.tile_size, self.share, self.shares = meter, TILE_SIZE, share, shares
        self.branches.clear()
        for lo, hi in branches:
            self.branches.push_back(Interval(lo, hi))
        with nogil:
            for i in range(roots.shape[0]):
                if meter.halted:
                    break
                if i + 2 < roots.shape[0]:
                    prefetch(self.pins.sites + roots[i + 2])
                    prefetch(self.pins.links + self.pins.sites[roots[i + 1]].first)
                self.schedule = Schedule(thresholds[i], MAX_DEPTH if depth < 0 else depth, depth >= 0, point)
                meter.budget = meter.spent + <ticks>min(budgets[i], 1e18)
                self.report(roots[i], <const Chance*>&priors[roots[i], 0], &rows[i, 0])
                self.memo.review(0 if depth >= 0 else <ticks>rows[i, <int>EFFORT])
                done += 1
        found = (<char*>self.branches.data())[:self.branches.size() * sizeof(Interval)]
        return results[:done], np.frombuffer(found).reshape(-1, 2)

    def unfold(self, int root, int depth, Meter meter):
        """The paper's whole tree in one tile. Returns the tile and what preprocessing dropped."""
        self.meter, self.tile_size, self.recording = meter, 1LL << 62, True
        self.schedule = Schedule(0, depth, True, False)
        with nogil:
            self.grow(root)
            charge(meter, 0)
        return self.tile, self.dropped


cdef inline void add_complement(Interval* g, Interval p) noexcept nogil:
    """1 - (1 - g)(1 - p), without the cancellation."""
    g.lo = (g.lo + p.lo * (1 - g.lo)) * DOWN
    g.hi = min((g.hi + p.hi * (1 - g.hi)) * UP, 1)


cdef inline double loss(const Chance* prior, double f, double complement) noexcept nogil:
    cdef double lost = narrow(prior.no) * complement
    if lost < 0.5:
        return -log1p(-lost)
    return -logarithm(plus(prior.yes, times(prior.no, widen(f))))
