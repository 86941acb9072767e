/* Functions of libraries that are opened at run time. */
#ifndef SPT_CORE_SYMBOL_H
#define SPT_CORE_SYMBOL_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* Sets the function pointer that `function` points to, and gives whether the library has it. */
static inline bool spt_find_function(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address != NULL;
}

#endif
