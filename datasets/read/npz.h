/* What scipy.sparse.save_npz writes: a zip of NumPy arrays. */
#ifndef SPT_DATASETS_READ_NPZ_H
#define SPT_DATASETS_READ_NPZ_H

#include "datasets/read/entries.h"

/* Reads the archive from the member that `input` is on, and leaves `input` named for the file. */
spt_status spt_read_npz(spt_input *input, const char *path, const char *member,
                        spt_entries *entries);

#endif
