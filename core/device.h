/* A CPU or a GPU: what it is, its memory and its stream. */
#ifndef SPT_CORE_DEVICE_H
#define SPT_CORE_DEVICE_H

#include "core/isa.h"

SPT_BEGIN_C

typedef enum spt_device_kind { SPT_CPU = 1, SPT_CUDA = 2 } spt_device_kind;

typedef struct spt_device {
    spt_device_kind kind;
    int ordinal;            /* the N of cuda:N */
    char model[128];        /* "NVIDIA H100 80GB HBM3"; equal models are the same hardware */
    char driver[32];        /* the newest CUDA version that the driver runs; empty on a CPU */
    char runtime[32];       /* the CUDA version built in, or a CPU's instruction set */
    spt_isa isa;            /* what CPU kernels use */
    int processors;         /* multiprocessors, or OpenMP threads */
    int compute_capability; /* 90 for 9.0; 0 on a CPU */
    int64_t cache_bytes;    /* the last-level cache */
    int64_t shared_bytes;   /* most shared memory that one block can have */
    int64_t memory_bytes;
    /* Whether back-to-back products help each other, by overlapping and by alternating their
     * direction. SPARSETUNE_CHAINING=0 turns both off. */
    bool chains;
    bool can_overlap; /* and card and code both have programmatic dependent launch */
    /* A CPU always starts the threads asked for, even while they wait for cores: core/threads.h. */
    bool exact_threads;

    void *stream; /* where work is ordered; its owner may change it between calls */
    /* While set, freeing does nothing: work that could not be waited for may use the memory. */
    bool abandons_memory;

    /* Private to the back end. */
    const struct spt_backend *backend;
    struct spt_gpu *gpu; /* what all of the process's devices on this GPU share */
    void *own_stream;
    void *flush_buffer;

    /* The vendor library's handle, opened by the first kernel that wants it. */
    void *vendor;
    void (*close_vendor)(void *vendor);
} spt_device;

/* `name` is "cpu", "cuda", "cuda:N", or NULL for the first GPU, else the CPU. A GPU starts on the
 * library's own non-blocking stream, which only one thread may stay on. The thread's current CUDA
 * device is left as it was. */
spt_status spt_device_open(spt_device **device, const char *name);
void spt_device_close(spt_device *device);

/* Sets a CPU's `processors`, and what follows from them; 0 means OpenMP's setting. */
spt_status spt_device_set_threads(spt_device *device, int threads);

/* The GPUs that this build and this machine can see. */
int spt_cuda_device_count(void);

/* "cpu" or "cuda" */
const char *spt_device_kind_name(spt_device_kind kind);

/* Every call below, and every kernel, needs the device to be the thread's current one. Entering
 * makes it so and gives what leaving needs to put the previous one back. */
spt_status spt_device_enter(spt_device *device, int *previous);
void spt_device_leave(spt_device *device, int previous);

/* Memory is aligned to 256 bytes, and is taken and freed in stream order. On failure *memory is
 * NULL. Freeing NULL is allowed. */
spt_status spt_device_alloc(spt_device *device, void **memory, int64_t bytes);
void spt_device_free(spt_device *device, void *memory);

/* The same for an array that is freed before the public call returns. */
spt_status spt_device_alloc_scratch(spt_device *device, void **memory, int64_t bytes);

/* Freed GPU memory is kept for reuse until this gives nearly all of it back to the driver. Call it
 * after waiting for the stream on which the memory was freed. */
void spt_device_trim(spt_device *device);

/* Makes trimming do nothing, for a process that has the card to itself. */
spt_status spt_device_keep_freed_memory(spt_device *device);

typedef struct spt_side_stream {
    void *previous;
    int capture_mode;
} spt_side_stream;

/* Between these two, the device is on a stream that is never captured, and calls disturb no graph
 * capture of the program's. That suits taking and freeing memory at any time. Leaving waits
 * for that stream, and trims. */
spt_side_stream spt_device_enter_side_stream(spt_device *device);
spt_status spt_device_leave_side_stream(spt_device *device, spt_side_stream side);

/* Ordered on the stream. Either side of a copy may be on the host; a host source in ordinary
 * (pageable) memory may be reused on return. */
spt_status spt_device_copy(spt_device *device, void *to, const void *from, int64_t bytes);
spt_status spt_device_fill(spt_device *device, void *memory, int byte, int64_t bytes);

/* Waits for the stream, and reports any fault in the work on it. */
spt_status spt_device_sync(spt_device *device);

/* The same for every stream of the device. Fails while the program is capturing a graph there. */
spt_status spt_device_sync_all(spt_device *device);

/* Whether a graph is being captured on the stream, so that waiting for it would fail. */
bool spt_device_is_capturing(spt_device *device);

/* Copies and waits. */
spt_status spt_device_read(spt_device *device, void *to, const void *from, int64_t bytes);

/* Allocates and copies. */
spt_status spt_device_clone(spt_device *device, void **memory, const void *from, int64_t bytes);

/* Whether kernels on this device can use `pointer`. */
bool spt_device_reaches(spt_device *device, const void *pointer);

SPT_END_C

#endif
