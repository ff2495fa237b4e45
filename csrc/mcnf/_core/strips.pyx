"""Cuts a formula into strips. On lattices and meshes that takes about half as many variables as `cutset` peels.

One *front* moves through the formula: the variables that share a clause with one that is eliminated. Where it
would grow too wide, one of them is peeled. That leaves a wall, which the next strip follows.
"""

cimport cython
from libc.math cimport INFINITY
from libcpp.vector cimport vector

from mcnf._core.buckets cimport Buckets, pop, push, withdraw
from mcnf._core.clauses cimport Clauses, as_array, degree
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport byte

cdef enum:
    UNTOUCHED, OPEN, DELETED

# What a choice among the front's variables gives for each step of age, and for each wall. Growth counts 1.
ctypedef struct Taste:
    double age
    double walls

ctypedef struct Style:
    Taste eliminating
    Taste peeling

cpdef enum:
    NUM_STYLES = 3

# The style sets the strips' direction, and the best direction depends on the lattice.
cdef Style[NUM_STYLES] STYLES = [
    Style(Taste(0.1, 0.3), Taste(0.1, 0.5)),        # keeps the front straight
    Style(Taste(-1e-5, -0.01), Taste(-0.01, 0)),    # works where it last worked
    Style(Taste(1e-5, -0.01), Taste(0.001, 1.2)),   # extends walls
]

ctypedef struct Variable:
    int open      # its clauses with a member that is eliminated
    int growth    # in the front: its neighbours outside it
    int joined    # in the front: the step at which it came
    int tally
    unsigned mark
    byte walls    # its deleted clauses, up to 2
    byte in_front
    byte gone


@cython.final
cdef class Stripper:
    cdef Clauses clauses
    cdef Meter meter
    cdef int max_width
    cdef Style style
    cdef vector[Variable] variables
    cdef vector[byte] states  # by clause
    cdef vector[int] front
    cdef vector[int] unrated
    cdef Buckets starts       # variables by their number of neighbours
    cdef unsigned stamp
    cdef vector[int] cutset, order, widths

    cdef inline int outside(self, int x, int joining) except -1 nogil:
        """The neighbours of x outside the front. If x is `joining` it, those inside have one less."""
        cdef const int* members = self.clauses.members.data()
        cdef Variable* other
        cdef int c, e, f, count = 0, effort = 8
        self.stamp += 1
        self.variables[x].mark = self.stamp
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c = self.clauses.occurrences[e]
            for f in range(self.clauses.start[c], self.clauses.start[c + 1] if self.states[c] == UNTOUCHED else 0):
                other, effort = &self.variables[members[f]], effort + 2
                count += other.mark != self.stamp and not other.in_front
                other.growth -= joining & (other.mark != self.stamp)
                other.mark = self.stamp
        charge(self.meter, effort)
        return count

    cdef inline int join(self, int x) except -1 nogil:
        cdef Variable* variable = &self.variables[x]
        variable.growth, variable.joined, variable.in_front = self.outside(x, True), self.order.size(), True
        self.front.push_back(x)
        return 0

    cdef inline void take(self, int x) noexcept nogil:
        self.variables[x].gone = True
        withdraw(&self.starts, x)

    cdef inline void tidy_front(self) noexcept nogil:
        cdef Variable* variable
        cdef int x, kept = 0
        for x in self.front:
            variable, self.front[kept] = &self.variables[x], x
            variable.in_front = variable.open > 0 and not variable.gone
            kept += variable.in_front
        self.front.resize(kept)

    cdef int eliminate(self, int x) except -1 nogil:
        cdef const int* members = self.clauses.members.data()
        cdef int c, e, f
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c = self.clauses.occurrences[e]
            if self.states[c] == UNTOUCHED:
                for f in range(self.clauses.start[c], self.clauses.start[c + 1]):
                    self.variables[members[f]].open += 1
                    if not self.variables[members[f]].in_front:
                        self.join(members[f])
                self.states[c] = OPEN
        self.take(x)
        self.tidy_front()
        self.order.push_back(x)
        self.widths.push_back(self.front.size())
        return charge(self.meter, 16 + 4 * self.front.size())

    cdef int peel(self, int x) except -1 nogil:
        cdef Variable* other
        cdef int c, e, f, y
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c = self.clauses.occurrences[e]
            for f in range(self.clauses.start[c], self.clauses.start[c + 1] if self.states[c] != DELETED else 0):
                other = &self.variables[self.clauses.members[f]]
                other.open, other.walls = other.open - (self.states[c] == OPEN), min(other.walls + 1, 2)
                self.unrated.push_back(self.clauses.members[f])
            self.states[c] = DELETED
        self.take(x)
        self.tidy_front()
        self.cutset.push_back(x)
        for y in self.front:
            self.variables[y].growth = self.outside(y, False)
        return charge(self.meter, 8 * degree(self.clauses, x))

    cdef int relief(self, int x) noexcept nogil:
        """How many variables would leave the front if x were peeled."""
        cdef Variable* other
        cdef int c, e, f, count = 0
        self.stamp += 1
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c = self.clauses.occurrences[e]
            for f in range(self.clauses.start[c], self.clauses.start[c + 1] if self.states[c] == OPEN else 0):
                other = &self.variables[self.clauses.members[f]]
                other.tally, other.mark = other.tally * (other.mark == self.stamp) + 1, self.stamp
                count += other.in_front * (other.tally == other.open)
        return count

    cdef inline double charm(self, int x, Taste taste) noexcept nogil:
        cdef const Variable* variable = &self.variables[x]
        return taste.age * (self.order.size() - variable.joined) + taste.walls * variable.walls

    cdef int easiest(self) noexcept nogil:
        """The variable to eliminate, or -1 if each would make the front too wide."""
        cdef int x, best = -1, room = self.max_width + 1 - self.front.size()
        cdef double score, highest = -INFINITY
        for x in self.front:
            score = self.charm(x, self.style.eliminating) - self.variables[x].growth
            if score > highest and self.variables[x].growth <= room:
                best, highest = x, score
        return best

    cdef int obstacle(self) noexcept nogil:
        """The variable to peel."""
        cdef int x, best = -1
        cdef double score, highest = -INFINITY
        for x in self.front:
            score = self.charm(x, self.style.peeling) + self.variables[x].growth + 2 * self.relief(x)
            if score > highest:
                best, highest = x, score
        return best

    cdef int start_strip(self) except -1 nogil:
        """Put the variable with the fewest neighbours in the empty front. False if none is left."""
        cdef int x
        for x in self.unrated:
            if not self.variables[x].gone:
                push(&self.starts, x, min(self.outside(x, False), self.max_width + 1))
        self.unrated.clear()
        x = pop(&self.starts)
        if x >= 0:
            self.join(x)
        return x >= 0

    cdef int run(self, size_t max_size) except -1 nogil:
        cdef int x
        self.variables.resize(self.clauses.num_vars)
        self.states.resize(self.clauses.num_clauses)
        self.starts.versions.resize(self.clauses.num_vars)
        for x in range(self.clauses.num_vars):
            if degree(self.clauses, x):
                self.unrated.push_back(x)
        while self.cutset.size() <= max_size and (not self.front.empty() or self.start_strip()):
            x = self.easiest()
            if x >= 0:
                self.eliminate(x)
            else:
                self.peel(self.obstacle())
        return 0


def cut_into_strips(int style, Clauses clauses, int max_width, size_t max_size, Meter meter):
    """Like `choose_cutset`."""
    cdef Stripper stripper = Stripper()
    stripper.clauses, stripper.meter = clauses, meter
    stripper.max_width, stripper.style = max_width, STYLES[style]
    with nogil:
        stripper.run(max_size)
    return as_array(stripper.cutset), as_array(stripper.order), as_array(stripper.widths)
