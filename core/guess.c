#include "core/guess.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 32 };

/* The edits between the first `length` characters of `typed` and `name`. Swapping two neighbours
 * counts as one. */
static int edit_distance(const char *typed, int length, const char *name) {
    const int width = (int)strnlen(name, LONGEST_NAME);
    int rows[3][LONGEST_NAME + 1] = {{0}}; /* the newest three of the table */
    for (int j = 0; j <= width; j++) {
        rows[0][j] = j;
    }
    for (int i = 1; i <= length; i++) {
        const int letter = tolower((unsigned char)typed[i - 1]);
        const int *above = rows[(i - 1) % 3];
        int *row = rows[i % 3];
        row[0] = i;
        for (int j = 1; j <= width; j++) {
            const int replaced = above[j - 1] + (letter != name[j - 1]);
            row[j] = (int)spt_min(replaced, spt_min(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && letter == name[j - 2] && typed[i - 2] == name[j - 1]) {
                row[j] = (int)spt_min(row[j], rows[(i - 2) % 3][j - 2] + 1);
            }
        }
    }
    return rows[length % 3][width];
}

void spt_consider(spt_guess *guess, const char *name) {
    const int length = (int)strcspn(guess->typed, "=,:");
    const bool begins = length > 0 && strncmp(guess->typed, name, (size_t)length) == 0;
    const int distance = begins ? 1 : edit_distance(guess->typed, length, name);
    const bool close = begins || (distance <= 2 && distance < length);
    if (close && (guess->best == NULL || distance < guess->distance)) {
        guess->best = name;
        guess->distance = distance;
    }
}

spt_hint spt_hint_of(const spt_guess *guess) {
    spt_hint hint = {""};
    if (guess->best != NULL) {
        (void)snprintf(hint.text, sizeof hint.text, "; did you mean %s?", guess->best);
    }
    return hint;
}
