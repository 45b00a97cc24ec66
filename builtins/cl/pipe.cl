// Pipes: a ring of packets, with counters at each end that only grow. No function waits, so lanes never wait for each
// other. Clang calls these unmangled names, and adds a packet's size and alignment to the arguments.
#include "gen.h"

// The packets that have passed one end. The other end may use those below `published`.
typedef struct __attribute__((aligned(128))) {
    ulong reserved, committed, published;
} End;

// The runtime fills in the sizes, and makes the counters zero. The packets follow, at `PIPE_HEADER_BYTES`.
typedef struct {
    uint packet_size, capacity;
    End ends[2];
} Header;
_Static_assert(sizeof(Header) == 384, "the runtime knows this size");

typedef global Header *Pipe;
enum { READ, WRITE };

// A reservation has its length in the high half, and its first packet's place in the ring in the low. Zero is none.
typedef ulong Reservation;
HELPER uint length_of(Reservation reservation) { return reservation >> 32; }

#define LOAD(counter) __atomic_load_n(&(counter), __ATOMIC_SEQ_CST)

HELPER Reservation reserve(Pipe p, int end, uint length) {
    ulong start = LOAD(p->ends[end].reserved), expected;
    do {
        ulong limit = LOAD(p->ends[!end].published) + (end == WRITE ? p->capacity : 0);
        if (length == 0 || start + length > limit) return 0;
        expected = start;
        start = __sync_val_compare_and_swap(&p->ends[end].reserved, expected, expected + length);
    } while (start != expected);
    return (ulong)length << 32 | start % p->capacity;
}

// Reservations are committed in any order, so packets are published whenever none is left open.
HELPER void commit(Pipe p, int end, Reservation reservation) {
    global End *counters = &p->ends[end];
    ulong committed = __atomic_add_fetch(&counters->committed, length_of(reservation), __ATOMIC_SEQ_CST);
    if (committed == LOAD(counters->reserved)) __atomic_fetch_max(&counters->published, committed, __ATOMIC_SEQ_CST);
}

// One of these remains once the alignment is known. It keeps whole words from being copied as bytes.
#define COPY_AS(T) __builtin_memcpy((T *)to, (const T *)from, size)
HELPER void copy(void *to, const void *from, uint size, uint align) {
    if (align >= 8) COPY_AS(ulong);
    else if (align == 4) COPY_AS(uint);
    else if (align == 2) COPY_AS(ushort);
    else COPY_AS(uchar);
}

// No argument makes this reach outside the pipe.
HELPER int transfer(Pipe p, int end, Reservation reservation, uint index, void *value, uint size, uint align) {
    ulong place = (ulong)(uint)reservation + index;
    place -= place < p->capacity ? 0 : p->capacity;
    if ((index >= length_of(reservation)) | (place >= p->capacity) | (size > p->packet_size)) return -1;
    void *packet = (global char *)(p + 1) + place * p->packet_size;
    if (end == WRITE) copy(packet, value, size, align);
    else copy(value, packet, size, align);
    return 0;
}

HELPER int transfer_next(Pipe p, int end, void *value, uint size, uint align) {
    Reservation reservation = size <= p->packet_size ? reserve(p, end, 1) : 0;
    if (!reservation) return -1;
    transfer(p, end, reservation, 0, value, size, align);
    commit(p, end, reservation);
    return 0;
}

// The reader's count is taken first, so that the difference is never negative.
HELPER uint packets_in(Pipe p) {
    ulong read = LOAD(p->ends[READ].committed);
    return MIN(LOAD(p->ends[WRITE].committed) - read, (ulong)p->capacity);
}

HELPER bool leads_sub_group(void) { return __gen_lane() == 0; }
HELPER bool leads_work_group(void) { return (__gen_local_id0() | __gen_local_id1() | __gen_local_id2()) == 0; }

#define SIZES uint size, uint align

// One item reserves for its sub-group or work-group, and commits once all have finished with the packets.
#define FOR_GROUP(group, verb, end, barrier)                                                           \
    reserve_id_t __##group##_reserve_##verb##_pipe(verb##_only pipe char p, uint length, SIZES) {      \
        Reservation reservation = leads_##group() ? reserve(__gen_pipe_to_##verb(p), end, length) : 0; \
        return __gen_reservation(group##_broadcast(reservation, 0));                                   \
    }                                                                                                  \
    void __##group##_commit_##verb##_pipe(verb##_only pipe char p, reserve_id_t id, SIZES) {           \
        barrier();                                                                                     \
        if (leads_##group()) commit(__gen_pipe_to_##verb(p), end, __gen_reservation(id));              \
    }

#define FOR_END(verb, end, suffix)                                                                       \
    int __##verb##_pipe_2(verb##_only pipe char p, void *value, SIZES) {                                 \
        return transfer_next(__gen_pipe_to_##verb(p), end, value, size, align);                          \
    }                                                                                                    \
    int __##verb##_pipe_4(verb##_only pipe char p, reserve_id_t id, uint index, void *value, SIZES) {    \
        return transfer(__gen_pipe_to_##verb(p), end, __gen_reservation(id), index, value, size, align); \
    }                                                                                                    \
    reserve_id_t __reserve_##verb##_pipe(verb##_only pipe char p, uint length, SIZES) {                  \
        return __gen_reservation(reserve(__gen_pipe_to_##verb(p), end, length));                         \
    }                                                                                                    \
    void __commit_##verb##_pipe(verb##_only pipe char p, reserve_id_t id, SIZES) {                       \
        commit(__gen_pipe_to_##verb(p), end, __gen_reservation(id));                                     \
    }                                                                                                    \
    uint __get_pipe_num_packets_##suffix(verb##_only pipe char p, SIZES) {                               \
        return packets_in(__gen_pipe_to_##verb(p));                                                      \
    }                                                                                                    \
    uint __get_pipe_max_packets_##suffix(verb##_only pipe char p, SIZES) {                               \
        return ((Pipe)__gen_pipe_to_##verb(p))->capacity;                                                \
    }                                                                                                    \
    FOR_GROUP(sub_group, verb, end, __gen_sub_group_barrier)                                             \
    FOR_GROUP(work_group, verb, end, __gen_barrier)
FOR_END(read, READ, ro)
FOR_END(write, WRITE, wo)

OVERLOAD bool is_valid_reserve_id(reserve_id_t id) { return __gen_reservation(id) != 0; }
reserve_id_t __null_reserve_id(void) { return __gen_reservation(0UL); }
