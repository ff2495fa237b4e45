"""Bounds the *correction* of each gate: the factor by which softening it changes S. See docs/rigour.md.

Each member of the gate grows a tree, level by level. A variable joins only if none of its further gates is
*claimed* yet, and then claims them. So the trees never touch, and are independent given all that stays outside.
"""

cimport cython
from libc.limits cimport INT_MAX
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, arity, degree
from mcnf._core.corners cimport Box, add_member, extremes, start_box
from mcnf._core.fields cimport Fields, Link, belief_at, links_of
from mcnf._core.meter cimport Meter, exhausted
from mcnf._core.recursion cimport Interval, add_child, empty_gate, node_chance
from mcnf._core.sheet cimport Sheet, Shift, allow, begin_row, end_row
from mcnf._core.tile cimport SETTLED, Level, Row, Tile, add_node, add_row, clear, collapse, deepen, sweep
from mcnf._core.types cimport prefetch
from mcnf._core.wide cimport Wide, certain, logarithm, times, widen

cpdef enum:
    COPSE = 16  # gates whose trees grow together, so that their waits for memory overlap

cdef enum:
    MOST_CHILDREN = 16      # of a gate; the others stay outside
    MOST_ENTRIES = 1 << 17  # of the tile; it bounds a thread's memory
    NO_PARENT = INT_MAX
    OUTSIDE = 0             # in place of a count of links
    SHOOT_EFFORT = 9
    BRANCH_EFFORT = 6
    OPENING_COST = 200      # makes a threshold mean about the width that a tick must gain

ctypedef unsigned short Claims  # a bit for each gate of a copse

# The tree of one member of a gate. Its *doubt* estimates the relative width of q. Doubts only steer the work.
ctypedef struct Tree:
    double field
    double coupling    # what its doubt times another's adds to the gate's width, over the threshold
    double doubt       # from its leaves
    double open_doubt  # from its deepest level
    double urgency     # its coupling times the others' doubts
    int gate

# A gate of an open node, or the one that a tree hangs on.
ctypedef struct Branch:
    double leverage  # d doubt / d ln q of a child in a clause, or d doubt / d R in a clique
    int gate
    int parent
    int tree
    int begin        # of its members
    int count        # of its shoots
    bint has_more

# A variable of the deepest level.
ctypedef struct Shoot:
    const Link* links  # all of them until it is admitted, and then those that are not softened
    double stake       # d doubt / d ln F
    double doubt
    int count          # of those links
    int variable
    const Branch* branch


@cython.final
cdef class Forester:
    """One thread's working state. After an exception it must be dropped."""

    cdef Fields fields
    cdef Clauses gates
    cdef Tile tile              # one node on top, with a row for each tree
    cdef vector[Claims] claims  # by gate
    cdef vector[int] claimed    # as far as `num_claimed`
    cdef size_t num_claimed
    cdef vector[Tree] trees
    cdef vector[Branch] branches, next_branches
    cdef vector[Shoot] shoots   # by branch
    cdef Box box

    def __init__(self, Fields fields):
        self.fields, self.gates, self.tile.num_cliques = fields, fields.gates, fields.num_cliques
        self.claims.resize(fields.gates.num_clauses)
        clear(&self.tile)

    cdef int sow(self, int begin, int end) except -1 nogil:
        cdef int gate, e
        self.trees.clear()
        for gate in range(begin, end):
            for e in range(self.gates.start[gate], self.gates.start[gate + 1]):
                self.branches.push_back(Branch(1, gate, NO_PARENT, self.trees.size(), e, 1, False))
                self.trees.push_back(Tree(1, 0, 0, 0, 0, gate))
        add_node(&self.tile, 0, 0, 1, Interval(0, 0), 1)
        self.tile.levels[0].nodes[1].rows_end += self.trees.size()
        return 0

    cdef void find_members(self) noexcept nogil:
        cdef Branch* branch
        cdef size_t i
        for i in range(self.branches.size()):
            branch = &self.branches[i]
            branch.begin, branch.count = self.gates.start[branch.gate], arity(self.gates, branch.gate) - 1
            branch.has_more, branch.count = branch.count > MOST_CHILDREN, min(branch.count, MOST_CHILDREN)
            prefetch(&self.gates.members[branch.begin])

    cdef int list_shoots(self) except -1 nogil:
        """Each loop asks for the memory that the next one reads."""
        cdef const int* members = self.gates.members.data()
        cdef const Branch* branch
        cdef Shoot* shoot
        cdef size_t i, links = self.num_claimed
        cdef int e, x
        self.shoots.clear()
        for i in range(self.branches.size()):
            branch = &self.branches[i]
            for e in range(branch.begin, branch.begin + branch.count):
                x = members[e + (members[e] >= branch.parent)]
                prefetch(&self.gates.first[x])
                self.shoots.push_back(Shoot(NULL, 0, 0, 0, x, branch))
        for i in range(self.shoots.size()):
            shoot = &self.shoots[i]
            shoot.links, shoot.count = links_of(self.fields, shoot.variable), degree(self.gates, shoot.variable)
            links += shoot.count
            prefetch(shoot.links)
            prefetch(shoot.links + shoot.count)
        self.claimed.resize(max(links, self.claimed.size()))
        return 0

    cdef inline void admit(self, Shoot* shoot) noexcept nogil:
        """The tree's own gate stands in for the softened ones, which spares a branch."""
        cdef Tree* tree = &self.trees[shoot.branch.tree]
        cdef const Link* links = shoot.links
        cdef Claims* claims = self.claims.data()
        cdef int* claimed = self.claimed.data() + self.num_claimed
        cdef int e, gate, first = tree.gate, entry = shoot.branch.gate, softened = 0, before_entry = 0
        cdef int taken = 0, bit = 1 << <unsigned>first % COPSE
        for e in range(shoot.count):
            gate = links[e].gate
            claimed[e] = max(gate, first)
            softened, before_entry = softened + (gate < first), before_entry + (gate < entry)
            taken |= claims[claimed[e]] & -((gate >= first) & (gate != entry))
        cdef double q = belief_at(links + before_entry, links + shoot.count)
        cdef double leverage = shoot.branch.leverage / ((1 - q) * (1 - q) if entry < self.tile.num_cliques else q)
        shoot.links += softened
        if taken & bit:
            shoot.count, shoot.doubt = OUTSIDE, leverage
        else:
            for e in range(shoot.count):
                claims[claimed[e]] |= bit
            self.num_claimed += shoot.count
            shoot.count -= softened
            shoot.stake, shoot.doubt = leverage * q * (1 - q), leverage * (shoot.count > 1) / (1 + shoot.links.odds)
        tree.open_doubt += shoot.doubt

    cdef void couple(self, double threshold) noexcept nogil:
        """Once the members themselves are the shoots, one for each tree."""
        cdef const Link* link
        cdef Tree* tree
        cdef size_t i
        for i in range(self.trees.size()):
            tree, link = &self.trees[i], self.shoots[i].links
            tree.field = <double>link[0].odds / link[1].odds
            tree.coupling = tree.field * tree.field if tree.gate < self.tile.num_cliques else (1 - tree.field) / 3
            tree.coupling /= OPENING_COST * threshold

    cdef void weigh(self) noexcept nogil:
        """The width of a correction is about a sum of products of two trees' doubts."""
        cdef double[COPSE] doubts
        cdef Tree* tree
        cdef size_t i
        for i in range(<size_t>COPSE):
            doubts[i] = 0
        for i in range(self.trees.size()):
            tree = &self.trees[i]
            doubts[<unsigned>tree.gate % COPSE] += tree.doubt + tree.open_doubt
        for i in range(self.trees.size()):
            tree = &self.trees[i]
            tree.urgency = tree.coupling * (doubts[<unsigned>tree.gate % COPSE] - tree.doubt - tree.open_doubt)
            tree.open_doubt = 0

    cdef inline bint is_worth_opening(self, const Shoot* shoot, const Tree* tree) noexcept nogil:
        cdef int further = shoot.count - 1
        if not shoot.doubt * tree.urgency > further * further or shoot.count == OUTSIDE:
            return False
        return self.tile.size + self.next_branches.size() < MOST_ENTRIES

    cdef inline int open_node(self, const Shoot* shoot, int level) except -1 nogil:
        cdef const Link* link
        cdef double ratio
        cdef int e, entry = 0
        for e in range(shoot.count):
            entry += shoot.links[e].gate < shoot.branch.gate
        for e in range(shoot.count - 1):
            link = shoot.links + e + (e >= entry)
            prefetch(&self.gates.start[link.gate])
            ratio = link[1].odds / link.odds
            ratio = 1 / ratio if link.gate < self.tile.num_cliques else ratio - 1
            self.next_branches.push_back(
                Branch(shoot.stake * ratio, link.gate, shoot.variable, shoot.branch.tree, 0, 0, False)
            )
        add_node(&self.tile, level, 0, shoot.links.odds, Interval(1, 1), 1)
        cdef Level* at = &self.tile.levels[level]
        at.nodes[at.num_nodes - 1].rows_end += self.next_branches.size()  # the rows are still to come
        return 0

    cdef int close_branches(self, int level, bint may_open) except -1 nogil:
        """Open the shoots that are worth it. The further gates of a leaf may or may not force it."""
        cdef const Shoot* shoot = self.shoots.data()
        cdef const Branch* branch
        cdef Tree* tree
        cdef Interval q, gathered
        cdef bint clique
        cdef size_t i
        cdef int _
        for i in range(self.branches.size()):
            branch = &self.branches[i]
            tree, clique = &self.trees[branch.tree], level and branch.gate < self.tile.num_cliques
            gathered = empty_gate(clique)
            for _ in range(branch.count):
                if self.is_worth_opening(shoot, tree) and may_open:
                    self.open_node(shoot, level + 1)
                else:
                    q = node_chance(Interval(shoot.count == 1, 1), shoot.links.odds)
                    gathered = add_child(gathered, q if shoot.count != OUTSIDE else Interval(0, 1), clique)
                    tree.doubt += shoot.doubt
                shoot += 1
            if branch.has_more:
                gathered = add_child(gathered, Interval(0, 1), clique)
            add_row(&self.tile, level, branch.gate if level else SETTLED, gathered)
        self.branches.swap(self.next_branches)
        self.next_branches.clear()
        return 0

    cdef int grow(self, int begin, int end, double threshold, Meter meter) except -1 nogil:
        """Build and sweep the trees of some gates."""
        cdef int level = 0
        cdef size_t i
        cdef bint must_end
        self.sow(begin, end)
        while self.branches.size():
            if <int>self.tile.levels.size() < level + 3:
                deepen(&self.tile)
            self.list_shoots()
            for i in range(self.shoots.size()):
                self.admit(&self.shoots[i])
            if level == 0:
                self.couple(threshold)
            self.weigh()
            must_end = exhausted(meter, SHOOT_EFFORT * self.shoots.size() + BRANCH_EFFORT * self.branches.size())
            self.close_branches(level, not must_end)
            self.find_members()
            level += 1
        for i in range(self.num_claimed):
            self.claims[self.claimed[i]] = 0
        self.num_claimed = 0
        return sweep(&self.tile, 0, 1)

    cdef Interval harvest(self, int begin, int end) noexcept nogil:
        """Bounds on -ln of the product of the gates' corrections, but for rounding."""
        cdef const Row* row = &self.tile.levels[0].rows[1]
        cdef const Tree* tree = self.trees.data()
        cdef Wide least = certain().yes, most = least
        cdef Interval correction
        cdef int gate, _
        for gate in range(begin, end):
            start_box(&self.box, arity(self.gates, gate), gate < self.tile.num_cliques)
            for _ in range(arity(self.gates, gate)):
                add_member(&self.box, row.p, tree.field)
                row, tree = row + 1, tree + 1
            correction = extremes(&self.box)
            least, most = times(least, widen(correction.lo)), times(most, widen(correction.hi))
        collapse(&self.tile, 0, False)
        return Interval(-logarithm(most), -logarithm(least))

    def bound(self, const int[::1] copses, const double[::1] budgets, double threshold, Sheet sheet, Meter meter):
        """Fill in the least and the greatest loss of each copse."""
        cdef Shift shift = Shift(0, 0, 0)
        cdef Interval loss
        cdef int begin, end
        with nogil:
            while begin_row(sheet, &shift, meter):
                allow(meter, budgets[shift.row])
                begin = COPSE * copses[shift.row]
                end = min(begin + COPSE, self.gates.num_clauses)
                self.grow(begin, end, threshold, meter)
                loss = self.harvest(begin, end)
                sheet.cells[shift.row, 0], sheet.cells[shift.row, 1] = loss.lo, loss.hi
                end_row(sheet, &shift, meter)
