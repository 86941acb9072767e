/* The monitor, with this program standing in for NVIDIA's management library. */
#include "harness/workers/monitor.h"

#include "tests/harness/harness.h"

static const char our_card[] = "0000:3b:00.0";
static unsigned long long card_reasons;
static unsigned card_processes;

SPT_API int nvmlInit_v2(void) { return 0; }

SPT_API int nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, void **card) {
    *card = &card_reasons;
    return strcmp(bus_id, our_card) != 0;
}

SPT_API int nvmlDeviceGetCurrentClocksThrottleReasons(void *card, unsigned long long *reasons) {
    *reasons = *(unsigned long long *)card;
    return 0;
}

SPT_API int nvmlDeviceGetComputeRunningProcesses_v3(void *card, unsigned *count, void *processes) {
    enum { TOO_MANY = 7, PROCESS_BYTES = 24 };
    (void)card;
    const bool fits = card_processes <= *count;
    memset(processes, 1, fits ? (size_t)card_processes * PROCESS_BYTES : 0);
    *count = card_processes;
    return fits ? 0 : TOO_MANY;
}

static const char *seen(spt_monitor monitor, unsigned long long reasons, unsigned processes) {
    static char text[SPT_REASON_BYTES];
    text[0] = '\0';
    card_reasons = reasons;
    card_processes = processes;
    spt_monitor_look(&monitor, text, sizeof text);
    return text;
}

static void throttling_and_sharing_are_noticed(void **state) {
    (void)state;
    const spt_monitor monitor = spt_monitor_open(NULL, our_card);
    assert_string_equal(seen(monitor, 0x04, 1), "the GPU was throttled by its power limit");
    assert_string_equal(seen(monitor, 0x48, 1), "the GPU was throttled by heat");
    assert_string_equal(seen(monitor, 0, 2), "the GPU was shared with another process");
    assert_contains(seen(monitor, 0x20, 1000), "heat, and shared");
}

static void an_idle_card_or_fixed_clocks_are_no_disturbance(void **state) {
    (void)state;
    assert_string_equal(seen(spt_monitor_open(NULL, our_card), 0x01 | 0x02, 1), "");
}

static void without_the_library_or_the_card_nothing_is_noticed(void **state) {
    (void)state;
    assert_string_equal(seen(spt_monitor_open("./no-such-library.so", our_card), 0x04, 2), "");
    assert_string_equal(seen(spt_monitor_open(NULL, "0000:00:00.0"), 0x04, 2), "");
}

int test_monitor(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(throttling_and_sharing_are_noticed),
        cmocka_unit_test(an_idle_card_or_fixed_clocks_are_no_disturbance),
        cmocka_unit_test(without_the_library_or_the_card_nothing_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
