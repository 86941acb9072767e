#include "datasets/read/formats.h"

#include "datasets/read/npy.h"

/* Of two that fit equally well, the earlier wins. */
static const spt_file_format *const formats[] = {&spt_boeing, &spt_smtx, &spt_edge_list,
                                                 &spt_matrix_market, &spt_edge_table};

const spt_file_format *spt_recognise(spt_text head, spt_fit least) {
    const spt_file_format *best = NULL;
    int best_fit = (int)least - 1;
    for (int i = 0; i < SPT_COUNT(formats); i++) {
        const int fit = (int)formats[i]->fit(head);
        if (fit > best_fit) {
            best = formats[i];
            best_fit = fit;
        }
    }
    return best;
}

spt_status spt_read_any_format(spt_input *input, spt_entries *entries) {
    spt_text head = input->window;
    SPT_EXPECT(head.at < head.end, input, 0, "is empty");
    SPT_EXPECT(!spt_npy_fits(head), input, 0,
               "is a dense NumPy array; write it with scipy.sparse.save_npz");
    SPT_TRY(spt_input_refuse_utf16(input));
    const spt_file_format *format = spt_recognise(head, SPT_LOOSE_FIT);
    SPT_EXPECT(format != NULL, input, 1,
               "'%s' starts no known format: Matrix Market (which starts with %%%%MatrixMarket), "
               "Harwell-Boeing, Rutherford-Boeing, SciPy .npz, DLMC .smtx or an edge list "
               "(two columns of integers)",
               spt_excerpt_of(spt_take_line(&head)).text);
    return format->read(input, entries);
}
