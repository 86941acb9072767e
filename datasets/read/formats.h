/* The formats of a single stream. A new one is a file of its own and a line in formats.c. */
#ifndef SPT_DATASETS_READ_FORMATS_H
#define SPT_DATASETS_READ_FORMATS_H

#include "datasets/read/entries.h"

/* How well the first bytes fit a format. A file in a folder is claimed only on a sure fit. */
typedef enum spt_fit { SPT_NO_FIT, SPT_LOOSE_FIT, SPT_SURE_FIT } spt_fit;

typedef struct spt_file_format {
    spt_fit (*fit)(spt_text head);
    spt_status (*read)(spt_input *input, spt_entries *entries);
} spt_file_format;

extern const spt_file_format spt_boeing;
extern const spt_file_format spt_edge_list;
extern const spt_file_format spt_edge_table;
extern const spt_file_format spt_matrix_market;
extern const spt_file_format spt_smtx;

/* The format that fits best, or NULL if none fits as well as `least`. */
const spt_file_format *spt_recognise(spt_text head, spt_fit least);

/* Reads a freshly opened member in whichever format it has. */
spt_status spt_read_any_format(spt_input *input, spt_entries *entries);

#endif
