"""Stores subtrees, and pauses where that does not pay."""

cimport cython

cdef size_t ARENA_SIZE = 1 << 18
cdef size_t MAX_RECORD = (sizeof(Record) + 4 * MAX_GATES) // 8 + 1
cdef ticks TRIAL = 1 << 21


@cython.final
cdef class Memo:
    def __init__(self, Forest forest):
        self.forest, self.next_review, self.pause = forest, TRIAL, TRIAL

    cdef int review(self, ticks effort) except -1 nogil:
        """Called after each tree, with its effort."""
        self.spent += effort
        if self.spent >= self.next_review:
            self.active = not self.active or 4 * self.saved > self.spent
            self.pause = TRIAL if 4 * self.saved > self.spent else min(2 * self.pause, 32 * TRIAL)
            self.spent, self.saved, self.next_review = 0, 0, 2 * TRIAL if self.active else self.pause
        if self.active and (self.arena.empty() or self.used + MAX_RECORD > ARENA_SIZE):
            self.index.assign(1 << INDEX_BITS, 0)
            self.arena.resize(ARENA_SIZE)
            self.listed.resize(self.forest.mass.size())
            (<Record*>self.arena.data()).key.variable = -1
            self.used = MAX_RECORD
        return 0

    cdef Record* remember(self, const Pins* pins, Key key, size_t since) noexcept nogil:
        """Start a record for the subtree that made the log's entries from `since` on, if it can have one.

        Its own pins must be undone. The caller fills in the rest.
        """
        cdef Record* record = <Record*>(self.arena.data() + self.used)
        cdef int count = -1
        self.horizon = max(self.horizon + LOG_SIZE, self.logged) - LOG_SIZE
        if since >= self.horizon and self.used + MAX_RECORD <= ARENA_SIZE:
            count = self.list_reads(pins, since, key.entry, <int*>(record + 1))
        if count < 0:
            self.horizon = self.logged  # what stopped this subtree would stop its ancestors too
            return NULL
        record.key, record.count = key, count
        self.index[home(key)] = self.used
        self.logged = since
        note(self, self.used)
        self.used += (sizeof(Record) + 4 * count + 7) // 8
        return record

    cdef int list_reads(self, const Pins* pins, size_t since, int entry, int* gates) noexcept nogil:
        """Returns the number of gates, or -1 if one other than `entry` is touched or there are too many."""
        cdef const Record* part
        cdef int e, f, gate, read, count = 0
        cdef size_t i
        self.attempts += 1
        self.listed[entry] = self.attempts
        for i in range(since, self.logged):
            read = self.log[i % LOG_SIZE]
            if read >= 0:
                part = <Record*>&self.arena[read]
                if count + part.count > MAX_GATES:
                    return -1
                for e in range(part.count):
                    gate = gates[count] = (<const int*>(part + 1))[e]
                    count += self.listed[gate] != self.attempts
                    self.listed[gate] = self.attempts
                continue
            count = self.list_gates(pins, ~read, gates, count)
            for e in range(pins.sites[~read].first, pins.last[~read] if count >= 0 else 0):
                for f in range(pins.spans[e].start, pins.spans[e].stop if pins.links[e].gate != entry else 0):
                    count = self.list_gates(pins, pins.ring[f], gates, count)
                    if count < 0:
                        return -1
            if count < 0:
                return -1
        return count

    cdef int list_gates(self, const Pins* pins, int x, int* gates, int count) noexcept nogil:
        cdef int e, gate
        cdef bint touched = False, fresh
        if pins.last[x] - pins.sites[x].first > MAX_GATES - count:
            return -1
        for e in range(pins.sites[x].first, pins.last[x]):
            gate = gates[count] = pins.links[e].gate
            fresh = self.listed[gate] != self.attempts
            touched |= fresh & (pins.mass[gate] != self.forest.untouched[gate])
            count += fresh
            self.listed[gate] = self.attempts
        return -1 if touched else count
