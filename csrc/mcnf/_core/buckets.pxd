# A priority queue over small keys, first in first out among equals. Changing an item's key leaves a
# stale entry behind, which `pop` skips.

from libcpp.vector cimport vector

ctypedef struct Entry:
    int item
    int version

ctypedef struct Bucket:
    vector[Entry] entries
    size_t head

ctypedef struct Buckets:
    vector[Bucket] by_key
    vector[int] versions  # by item
    size_t lowest         # no bucket below this holds anything


cdef inline void withdraw(Buckets* queue, int item) noexcept nogil:
    queue.versions[item] += 1


cdef inline int push(Buckets* queue, int item, size_t key) except -1 nogil:
    """Add an item, or move it to the back of another bucket."""
    if key >= queue.by_key.size():
        queue.by_key.resize(key + 1)
    withdraw(queue, item)
    queue.by_key[key].entries.push_back(Entry(item, queue.versions[item]))
    queue.lowest = min(queue.lowest, key)
    return 0


cdef inline int pop_up_to(Buckets* queue, size_t most) noexcept nogil:
    """The item of lowest key, or -1 if none has a key of at most `most`."""
    cdef Bucket* bucket
    cdef Entry entry
    while queue.lowest < min(queue.by_key.size(), most + 1):
        bucket = &queue.by_key[queue.lowest]
        while bucket.head < bucket.entries.size():
            entry = bucket.entries[bucket.head]
            bucket.head += 1
            if entry.version == queue.versions[entry.item]:
                return entry.item
        bucket.entries.clear()
        bucket.head = 0
        queue.lowest += 1
    return -1


cdef inline int pop(Buckets* queue) noexcept nogil:
    return pop_up_to(queue, queue.by_key.size())


cdef inline int upcoming(const Buckets* queue, size_t distance) noexcept nogil:
    """A guess at a later item, just after one was popped."""
    cdef const Bucket* bucket = &queue.by_key[queue.lowest]
    return bucket.entries[min(bucket.head + distance, bucket.entries.size() - 1)].item
