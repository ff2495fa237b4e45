"""Simplifications that leave the set of models as it is."""

from libc.stdlib cimport abs
from libcpp.algorithm cimport binary_search
from libcpp.pair cimport pair
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, arity, degree, is_large
from mcnf._core.digests cimport entry_of, find, home_of, item_of
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport byte, prefetch, scramble, ticks, word

cdef ticks EFFORT_PER_LITERAL = 64
cdef int AHEAD = 8
cdef int NEAR = 8192  # variables


cdef bint contains(Clauses clauses, int big, int small) noexcept nogil:
    cdef int* members = clauses.members.data()
    cdef int e
    for e in range(clauses.start[small], clauses.start[small + 1]):
        if not binary_search(members + clauses.start[big], members + clauses.start[big + 1], members[e]):
            return False
    return True


cdef inline void fetch_rivals(Clauses clauses, int c, const word* signature) noexcept nogil:
    """In a regular formula, a clause is compared with those of its first member."""
    cdef int e, x = clauses.members[clauses.start[c]]
    for e in range(clauses.start[c] + 1, min(clauses.start[c + 1], clauses.start[c] + AHEAD)):
        prefetch(&clauses.first[clauses.members[e]])
    for e in range(clauses.first[x], min(clauses.first[x + 1], clauses.first[x] + AHEAD)):
        prefetch(signature + clauses.occurrences[e])


cdef int mark_repeats(Clauses clauses, byte* dropped, Meter meter) except -1 nogil:
    """All but the first of equal clauses. Returns their number."""
    cdef vector[word] entries, table
    cdef size_t slot
    cdef word digest
    cdef int c, e, other, count = 0
    entries.reserve(clauses.num_clauses)
    for c in range(clauses.num_clauses):
        digest = 0
        for e in range(clauses.start[c], clauses.start[c + 1]):
            digest = (digest + clauses.members[e] + 1) * 0x9E3779B97F4A7C15ULL
        entries.push_back(entry_of(scramble(digest), c))
    table.resize(2 * entries.size())
    for c in range(clauses.num_clauses):
        prefetch(&table[home_of(table, entries[min(c + 2 * AHEAD, clauses.num_clauses - 1)])])
        slot = find(table, entries[c], home_of(table, entries[c]))
        while table[slot] and not dropped[c]:
            other, slot = item_of(table[slot]), find(table, entries[c], slot + 1)
            charge(meter, arity(clauses, c))
            dropped[c] = arity(clauses, other) == arity(clauses, c) and contains(clauses, other, c)
        if not dropped[c]:
            table[slot] = entries[c]
        count += dropped[c]
        charge(meter, 2 + arity(clauses, c))
    return count


cdef int mark_supersets(Clauses clauses, byte* dropped, ticks enough, Meter meter) except -1 nogil:
    """The strict ones that are found before the meter shows `enough`. Returns their number."""
    cdef vector[word] signature
    cdef int c, e, x, rarest, other, longest = 0, shortest = clauses.num_vars, count = 0
    for c in range(clauses.num_clauses):
        longest, shortest = max(longest, arity(clauses, c)), min(shortest, arity(clauses, c))
    if shortest >= longest:
        return 0
    signature.resize(clauses.num_clauses)
    for c in range(clauses.num_clauses):
        for e in range(clauses.start[c], clauses.start[c + 1]):
            signature[c] |= 1ULL << (clauses.members[e] & 63)
    for c in range(clauses.num_clauses):
        if c + AHEAD < clauses.num_clauses and is_large(clauses):
            fetch_rivals(clauses, c + AHEAD, signature.data())
        if dropped[c] or arity(clauses, c) == longest or meter.spent > enough:
            continue
        rarest = clauses.members[clauses.start[c]]
        for e in range(clauses.start[c], clauses.start[c + 1]):
            x = clauses.members[e]
            rarest = x if degree(clauses, x) < degree(clauses, rarest) else rarest
        charge(meter, degree(clauses, rarest) + arity(clauses, c))
        for e in range(clauses.first[rarest], clauses.first[rarest + 1]):
            other = clauses.occurrences[e]
            if signature[c] & ~signature[other] or other == c or dropped[other]:
                continue
            charge(meter, arity(clauses, c))
            dropped[other] = contains(clauses, other, c)
            count += dropped[other]
    return count


def drop_subsumed(Clauses clauses, bint thorough, Meter meter):
    """Drop strict supersets, and all but the first of equal clauses.

    Unless `thorough`, the search for supersets ends after linear effort, and may leave some.
    """
    cdef Clauses kept = Clauses(clauses.num_vars)
    cdef vector[byte] dropped
    cdef ticks allowed = EFFORT_PER_LITERAL * clauses.members.size() + (1LL << (60 if thorough else 20))
    cdef int count
    with nogil:
        dropped.resize(clauses.num_clauses)
        count = mark_repeats(clauses, dropped.data(), meter)
        count += mark_supersets(clauses, dropped.data(), meter.spent + allowed, meter)
        if count:
            kept.add_all_but(clauses, dropped)
            kept.seal()
    return kept if count else clauses


cdef bint is_shuffled(Clauses clauses) noexcept nogil:
    cdef int c, leaps = 0
    for c in range(1, clauses.num_clauses):
        leaps += abs(clauses.members[clauses.start[c]] - clauses.members[clauses.start[c - 1]]) > NEAR
    return 2 * leaps > clauses.num_clauses


cdef Clauses sort_clauses(Clauses clauses, Meter meter):
    """By their first members, so that later stages stay in the cache."""
    cdef Clauses ordered = Clauses(clauses.num_vars)
    cdef vector[pair[int, int]] places  # by variable: the next clause and the next literal that begin with it
    cdef pair[int, int] begin, size
    cdef const int* start = clauses.start.data()
    cdef const int* members = clauses.members.data()
    cdef int c, e, x
    with nogil:
        places.resize(clauses.num_vars)
        for c in range(clauses.num_clauses):
            places[members[start[c]]].first += 1
            places[members[start[c]]].second += arity(clauses, c)
        for x in range(clauses.num_vars):
            size, places[x] = places[x], begin
            begin.first, begin.second = begin.first + size.first, begin.second + size.second
        ordered.num_clauses = clauses.num_clauses
        ordered.start.resize(clauses.start.size())
        ordered.members.resize(clauses.members.size())
        for c in range(clauses.num_clauses):
            charge(meter, 4 * arity(clauses, c))
            if c + 4 * AHEAD < clauses.num_clauses:
                prefetch(&places[members[start[c + 4 * AHEAD]]])
                begin = places[members[start[c + 2 * AHEAD]]]
                prefetch(&ordered.start[begin.first])
                prefetch(&ordered.members[begin.second])
            x = members[start[c]]
            for e in range(start[c], start[c + 1]):
                ordered.members[places[x].second] = members[e]
                places[x].second += 1
            places[x].first += 1
            ordered.start[places[x].first] = places[x].second
        ordered.seal()
    return ordered


def simplify(Clauses clauses, Meter meter):
    """What is worth doing to any formula before counting or sampling."""
    if is_large(clauses) and is_shuffled(clauses):
        clauses = sort_clauses(clauses, meter)
    return drop_subsumed(clauses, False, meter)
