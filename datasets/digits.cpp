#include "datasets/digits.h"

#include <charconv>

char *spt_put_integer(char *text, int64_t value) {
    return std::to_chars(text, text + SPT_DIGITS_BYTES, value).ptr;
}

char *spt_put_real(char *text, double value) {
    return std::to_chars(text, text + SPT_DIGITS_BYTES, value).ptr;
}
