/* Noticing a throttled or shared GPU, through NVIDIA's management library. */
#ifndef SPT_HARNESS_WORKERS_MONITOR_H
#define SPT_HARNESS_WORKERS_MONITOR_H

#include "core/device.h"

/* Zeroed, or where the library or the card does not answer, it notices nothing. */
typedef struct spt_monitor {
    void *card;
    int (*get_throttle_reasons)(void *card, unsigned long long *reasons);
    int (*get_processes)(void *card, unsigned *count, void *processes);
} spt_monitor;

/* Needs no closing: it lasts as long as the process. */
spt_monitor spt_monitor_of(const spt_device *device);

/* The same, given the library's file and the card's PCI address. */
spt_monitor spt_monitor_open(const char *library, const char *bus_id);

/* Writes what disturbs the card at this moment, or leaves `text` alone if nothing does. */
void spt_monitor_look(const spt_monitor *monitor, char *text, size_t size);

#endif
