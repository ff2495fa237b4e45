# The states of one node of a circuit, and how a parent's outcomes become its child's states.

from libcpp.vector cimport vector

from mcnf._core.circuit cimport BLOCKED
from mcnf._core.masks cimport digest_of, set_bit
from mcnf._core.types cimport half_word, prefetch, word

cdef enum:
    BATCH = 512  # states between two looks at the meter

ctypedef struct Slot:
    int tail
    int bit

ctypedef struct Table:
    vector[Slot] slots  # by rising tail
    vector[word] keys   # `words` for each state
    int words
    size_t states

ctypedef struct Piece:  # one word of a parent's key, and where its child's bits go
    int source
    int target
    word mask

ctypedef struct Interner:
    int words              # of the parent's keys once its variable is set
    vector[word] outcomes  # for each of its states, the keys after 0 and after 1
    vector[Piece] pieces
    vector[word] projected
    vector[half_word] index


cdef inline int lay_out(Interner* interner, Table* parent, Table* child, size_t begin, size_t end) except -1 nogil:
    """Give some slots to a child. Words that it does not use go, and words that fit together merge."""
    cdef word taken = 0
    cdef size_t i
    cdef Slot slot
    cdef Piece* piece
    interner.pieces.clear()
    for i in range(begin, end):
        slot = parent.slots[i]
        if interner.projected[slot.bit >> 6] == 0:
            interner.pieces.push_back(Piece(slot.bit >> 6, 0, 0))
        set_bit(interner.projected.data(), slot.bit)
    for i in range(interner.pieces.size()):
        piece = &interner.pieces[i]
        piece.mask = interner.projected[piece.source]
        if taken & piece.mask:
            child.words, taken = child.words + 1, 0
        taken |= piece.mask
        interner.projected[piece.source] = piece.target = child.words - 1
    for i in range(begin, end):
        slot = parent.slots[i]
        child.slots.push_back(Slot(slot.tail, 64 * interner.projected[slot.bit >> 6] + (slot.bit & 63)))
    for i in range(interner.pieces.size()):
        interner.projected[interner.pieces[i].source] = 0
    return 0


cdef inline void number_states(
    Interner* interner, Table* child, size_t begin, size_t end, const half_word* blocked, half_word* moves,
    int shift, int words,
) noexcept nogil:
    """Number the child's states. Whole keys are compared; the hash only says where to look first."""
    cdef half_word[2 * BATCH] home
    cdef half_word[2 * BATCH] outcome
    cdef half_word* index = interner.index.data()
    cdef word* keys = child.keys.data()
    cdef word* staged = keys + child.states * words  # a new key moves down, over those already dealt with
    cdef const word* source
    cdef word* key
    cdef word differs
    cdef size_t i, at, states = child.states, mask = interner.index.size() - 1, count = 0
    cdef Piece piece
    cdef int w
    for i in range(begin, end):
        moves[i] = blocked[i] if i & 1 == 0 else 0
        outcome[count] = i
        count += moves[i] != BLOCKED
    for i in range(count):
        key, source = staged + i * words, &interner.outcomes[<size_t>outcome[i] * interner.words]
        for w in range(words):
            key[w] = 0
        for piece in interner.pieces:
            key[piece.target if words > 1 else 0] |= source[piece.source] & piece.mask
        home[i] = digest_of(key, words) >> shift
        prefetch(index + home[i])
    for i in range(count):
        key, at = staged + i * words, home[i]
        while index[at] != BLOCKED:
            differs = 0
            for w in range(words):
                differs |= keys[<size_t>index[at] * words + w] ^ key[w]
            if not differs:
                break
            at = (at + 1) & mask
        else:
            index[at] = states
            for w in range(words):
                keys[states * words + w] = key[w]
            states += 1
        moves[outcome[i]] = index[at]
    child.states = states
