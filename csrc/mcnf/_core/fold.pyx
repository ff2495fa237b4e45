"""Folds the fringe of a formula into its weights, in floating point.

Variables are independent with the given priors, and the quantity kept is the chance that every clause
holds. A variable in one clause is *private*, and a clause with one is *soft*.
"""

cimport cython
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, arity, degree, is_large
from mcnf._core.digests cimport entry_of, item_of, replace
from mcnf._core.meter cimport Meter, charge
from mcnf._core.tape cimport Tape
from mcnf._core.types cimport byte, prefetch, scramble, ticks, word
from mcnf._core.wide cimport Chance, Wide, both, certain, either, from_odds, plus, times

import numpy as np

cdef int MAX_CLIQUE = 1024

ctypedef struct Variable:
    int degree    # live clauses; 0 once the variable is private or gone
    int listed    # entries of its occurrence list, dead ones included
    int mark
    byte queued

ctypedef struct Clause:
    int size      # live members that are not private; 0 once the clause is gone
    int xor       # of those members
    int private   # or -1
    byte queued
    word digest   # the sum of their scrambled names


@cython.final
cdef class Folder:
    cdef Clauses clauses
    cdef Meter meter
    cdef Tape tape                      # or None
    cdef Chance* prior
    cdef Chance folded                  # the chance that everything folded away holds
    cdef ticks steps                    # rules applied: each rounds a few times
    cdef vector[Variable] variable
    cdef vector[Clause] clause
    cdef vector[int] occurrences        # as in `clauses`, compacted as clauses go
    cdef vector[int] queue
    cdef vector[int] softened           # clauses that gained a private member in this wave
    cdef vector[word] soft              # a hash table of those of every wave

    cdef int load(self) except -1 nogil:
        cdef int c, e, x
        self.folded = certain()
        self.occurrences = self.clauses.occurrences
        self.variable.resize(self.clauses.num_vars)
        self.clause.resize(self.clauses.num_clauses, Clause(0, 0, -1, False, 0))
        for x in range(self.clauses.num_vars):
            self.variable[x] = Variable(degree(self.clauses, x), degree(self.clauses, x), -1, False)
            self.enqueue(x)
        for c in range(self.clauses.num_clauses):
            self.clause[c].size = arity(self.clauses, c)
            charge(self.meter, self.clause[c].size)
            for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
                self.clause[c].xor ^= self.clauses.members[e]
                self.clause[c].digest += scramble(self.clauses.members[e])
        return 0

    cdef inline int enqueue(self, int x) except -1 nogil:
        if not self.variable[x].queued:
            self.variable[x].queued = True
            self.queue.push_back(x)
        return 0

    cdef int* live_clauses(self, int x) except NULL nogil:
        cdef int* listed = &self.occurrences[self.clauses.first[x]]
        cdef int i, kept = 0
        charge(self.meter, 4 + self.variable[x].listed)
        for i in range(self.variable[x].listed):
            listed[kept] = listed[i]
            kept += self.clause[listed[i]].size > 0
        self.variable[x].listed = kept
        return listed

    cdef inline void fetch_ahead(self, int x) noexcept nogil:
        """Variables mostly come in order."""
        cdef int e
        if is_large(self.clauses) and x + 9 < self.clauses.num_vars and degree(self.clauses, x + 8) < 16:
            for e in range(self.clauses.first[x + 8], self.clauses.first[x + 9]):
                prefetch(&self.clause[self.occurrences[e]])

    cdef inline bint is_edge(self, int c) noexcept nogil:
        return self.clause[c].size == 2 and self.clause[c].private < 0

    cdef int remove(self, int c) except -1 nogil:
        cdef int e, x
        self.clause[c].size = 0
        for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
            x = self.clauses.members[e]
            if self.variable[x].degree:
                self.variable[x].degree -= 1
                self.enqueue(x)
        return 0

    cdef void leave(self, int c, int x) noexcept nogil:
        self.clause[c].size -= 1
        self.clause[c].xor ^= x
        self.clause[c].digest -= scramble(x)

    cdef int require_either(self, int x, int excuse, bint is_last) except -1 nogil:
        """Fold the clause "x or excuse" into the prior of x, as if the excuse were in no other."""
        cdef Chance prior = self.prior[x], other = self.prior[excuse]
        cdef Wide excused = times(prior.no, other.yes)
        if self.tape is not None:
            self.tape.excuse(excuse, x, is_last, self.prior)
        self.folded = both(self.folded, Chance(plus(prior.yes, excused), times(prior.no, other.no)))
        self.prior[x] = from_odds(prior.yes, excused)
        self.steps += 1
        return 0

    cdef int disjoin(self, int kept, int gone) except -1 nogil:
        if self.tape is not None:
            self.tape.disjoin(kept, gone, self.prior)
        self.prior[kept] = either(self.prior[kept], self.prior[gone])
        self.steps += 1
        return 0

    cdef int conjoin(self, int kept, int gone) except -1 nogil:
        if self.tape is not None:
            self.tape.conjoin(kept, gone, self.prior)
        self.prior[kept] = both(self.prior[kept], self.prior[gone])
        self.steps += 1
        return 0

    cdef int make_private(self, int x) except -1 nogil:
        cdef int c = self.live_clauses(x)[0]
        cdef Clause* clause = &self.clause[c]
        self.variable[x].degree = 0
        self.leave(c, x)
        if clause.private >= 0:
            self.disjoin(x, clause.private)
        clause.private = x
        if clause.size == 1:
            self.require_either(clause.xor, x, True)
            self.remove(c)
        elif not clause.queued:
            clause.queued = True
            self.softened.push_back(c)
        return 0

    cdef int merge_parallel(self, int c) except -1 nogil:
        """(C or a) and (C or b) is C or (a and b)."""
        cdef Clause* clause = &self.clause[c]
        clause.queued = False
        self.soft.resize(2 * self.clauses.num_vars)  # each entry takes a variable
        cdef int other = replace(self.soft, entry_of(clause.digest, c)) if clause.size else -1
        if other < 0 or other == c or self.clause[other].digest != clause.digest or not self.same(c, other):
            return 0
        self.conjoin(clause.private, self.clause[other].private)
        return self.remove(other)

    cdef int same(self, int c, int other) except -1 nogil:
        cdef int e, x, i = self.clauses.start[other]
        charge(self.meter, arity(self.clauses, c) + arity(self.clauses, other))
        for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
            x = self.clauses.members[e]
            while i < self.clauses.start[other + 1] - 1 and self.clauses.members[i] < x:
                i += 1
            if self.variable[x].degree and self.clauses.members[i] != x:
                return False
        return self.clause[c].size == self.clause[other].size

    cdef inline bint may_fold_into_clique(self, int x) noexcept nogil:
        return 1 < self.variable[x].degree <= MAX_CLIQUE and (self.tape is None or not self.tape.is_barred[x])

    cdef int is_simplicial(self, int x) except -1 nogil:
        """Whether the clauses of x are edges to distinct variables that are all joined by edges."""
        cdef int* edges = self.live_clauses(x)
        cdef int size = self.variable[x].degree, i, y, hub = x, edges_to_hub = 0
        for i in range(size):
            y = self.clause[edges[i]].xor ^ x
            if not self.is_edge(edges[i]) or self.variable[y].degree < size:
                return False
            hub = y if hub == x or self.variable[y].listed > self.variable[hub].listed else hub
        for i in range(size):
            y = self.clause[edges[i]].xor ^ x
            edges_to_hub += y == hub
            # The others vouch for the neighbour of highest degree, whose long list is never read.
            if y != hub and (self.variable[y].listed > 16 * size + 64 or not self.joins(y, x, edges, size)):
                return False
        return edges_to_hub == 1

    cdef int joins(self, int y, int x, int* edges, int size) except -1 nogil:
        cdef int* own = self.live_clauses(y)
        cdef int i, unjoined = 0
        for i in range(self.variable[y].degree):
            if self.is_edge(own[i]):
                self.variable[self.clause[own[i]].xor ^ y].mark = y
        for i in range(size):
            unjoined += self.variable[self.clause[edges[i]].xor ^ x].mark != y
        return unjoined == 1  # y itself

    cdef int fold_simplicial(self, int x) except -1 nogil:
        """At most one neighbour is 0, so each can meet its own copy of x."""
        cdef int* edges = self.live_clauses(x)
        cdef int i
        for i in range(self.variable[x].listed):
            self.require_either(self.clause[edges[i]].xor ^ x, x, i + 1 == self.variable[x].listed)
            self.remove(edges[i])
        return 0

    cdef int drain(self) except -1 nogil:
        cdef vector[int] wave
        cdef int c, x
        while not self.queue.empty():
            wave.clear()
            wave.swap(self.queue)
            for x in wave:
                self.variable[x].queued = False
                self.fetch_ahead(x)
                if self.variable[x].degree == 1:
                    self.make_private(x)
                elif self.may_fold_into_clique(x) and self.is_simplicial(x):
                    self.fold_simplicial(x)
            for c in self.softened:
                self.merge_parallel(c)
            self.softened.clear()
        return 0

    cdef int merge_twins(self) except -1 nogil:
        """Variables in the same clauses act as their disjunction."""
        cdef vector[word] entries, table
        cdef word entry, digest
        cdef int* listed
        cdef int i, x, twin
        for x in range(self.clauses.num_vars if self.clauses.members.size() > 2 * self.clause.size() else 0):
            if self.variable[x].degree:
                self.fetch_ahead(x)
                listed, digest = self.live_clauses(x), 0
                for i in range(self.variable[x].degree):
                    if self.clause[listed[i]].size < 3:
                        break
                    digest += scramble(listed[i])
                else:
                    entries.push_back(entry_of(digest, x))
        table.resize(3 * entries.size())
        for entry in entries:
            twin = replace(table, entry)
            if twin >= 0:
                self.absorb_twin(item_of(entry), twin)
        return 0

    cdef int absorb_twin(self, int twin, int x) except -1 nogil:
        cdef int* listed = self.live_clauses(x)
        cdef int* others = self.live_clauses(twin)
        cdef int i, size = self.variable[x].degree
        if self.variable[twin].degree != size:
            return False
        for i in range(size):
            if listed[i] != others[i] or self.clause[listed[i]].size < 3:
                return False
        for i in range(size):
            self.leave(listed[i], x)
        self.disjoin(twin, x)
        self.variable[x].degree = 0
        self.enqueue(twin)
        return True

    cdef int emit(self, Clauses core) except -1 nogil:
        """Write out what is left, renumbered, and move its priors to the front."""
        cdef vector[int] name
        cdef int c, e, x
        name.resize(self.clauses.num_vars, self.tape is not None)
        for c in range(self.clauses.num_clauses):
            if self.clause[c].size and self.clause[c].private >= 0:
                name[self.clause[c].private] = 1
        for x in range(self.clauses.num_vars):
            if name[x] or self.variable[x].degree:
                name[x] = core.num_vars
                self.prior[core.num_vars] = self.prior[x]
                core.num_vars += 1
        core.reserve(self.clauses)
        for c in range(self.clauses.num_clauses):
            if self.clause[c].size:
                for e in range(self.clauses.start[c], self.clauses.start[c + 1]):
                    x = self.clauses.members[e]
                    if self.variable[x].degree or x == self.clause[c].private:
                        core.members.push_back(name[x])
                core.end_sorted_clause()
        return core.seal()


def fold(Clauses clauses, priors, Tape tape, Meter meter):
    """Returns the core that is left, its priors, the chance of the rest, and the number of steps taken.

    If a tape is given, it records them, and every variable keeps its number.
    """
    cdef Folder folder = Folder()
    cdef Clauses core = Clauses(0)
    updated = np.concatenate([priors, np.empty((1, 4))])
    cdef double[:, ::1] rows = updated
    folder.clauses, folder.meter, folder.tape, folder.prior = clauses, meter, tape, <Chance*>&rows[0, 0]
    with nogil:
        folder.load()
        folder.drain()
        folder.merge_twins()
        folder.drain()
        if folder.steps:
            folder.emit(core)
    if not folder.steps:
        return clauses, priors, np.empty((0, 4)), 0
    folder.prior[clauses.num_vars] = folder.folded
    return core, updated[:core.num_vars], updated[clauses.num_vars:].copy(), folder.steps
