#include "harness/timing/repetitions.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <exception>
#include <string>
#include <vector>

namespace {

class Collector : public benchmark::BenchmarkReporter {
  public:
    bool ReportContext(const Context & /*context*/) override { return true; }

    void ReportRuns(const std::vector<Run> &runs) override {
        for (const Run &run : runs) {
            if (run.run_type == Run::RT_Iteration) {
                samples_us.push_back(static_cast<float>(run.GetAdjustedRealTime()));
            }
        }
    }

    std::vector<float> samples_us;
};

struct Sampling {
    spt_sampler sample;
    void *argument;
    spt_status status;
};

// Leaving the loop early aborts, so after a failure the remaining repetitions run empty.
void repetition(benchmark::State &state, Sampling *sampling) {
    while (state.KeepRunning()) {
        double us = 0;
        if (sampling->status == SPT_OK) {
            sampling->status = sampling->sample(sampling->argument, &us);
        }
        state.SetIterationTime(us * 1e-6);
    }
}

// Overrides the BENCHMARK_* variables that a user may have set for benchmarks of their own.
bool initialize() {
    static std::string words[] = {"sparsetune",
                                  "--benchmark_out=",
                                  "--benchmark_list_tests=false",
                                  "--benchmark_dry_run=false",
                                  "--benchmark_min_warmup_time=0",
                                  "--benchmark_perf_counters=",
                                  "--benchmark_format=console",
                                  "--benchmark_out_format=json",
                                  "--v=0"};
    std::vector<char *> argv;
    for (std::string &word : words) {
        argv.push_back(word.data());
    }
    int argc = static_cast<int>(argv.size());
    benchmark::Initialize(&argc, argv.data());
    return true;
}

spt_status run(Sampling sampling, int count, float *samples_us) {
    [[maybe_unused]] static const bool initialized = initialize();
    Collector collector;
    benchmark::RegisterBenchmark("variant", repetition, &sampling)
        ->UseManualTime()
        ->Iterations(1)
        ->Repetitions(count)
        ->ReportAggregatesOnly(false)
        ->Unit(benchmark::kMicrosecond);
    benchmark::RunSpecifiedBenchmarks(&collector, "all");
    SPT_TRY(sampling.status);
    SPT_CHECK(collector.samples_us.size() == static_cast<size_t>(count), SPT_ERROR_INVALID,
              "Google Benchmark reported %zu of %d repetitions", collector.samples_us.size(),
              count);
    std::copy(collector.samples_us.begin(), collector.samples_us.end(), samples_us);
    return SPT_OK;
}

} // namespace

spt_status spt_run_repetitions(spt_sampler sample, void *argument, int count, float *samples_us) {
    spt_status status = SPT_OK;
    try {
        status = run({sample, argument, SPT_OK}, count, samples_us);
    } catch (const std::exception &error) {
        status = SPT_FAIL(SPT_ERROR_MEMORY, "Google Benchmark: %s", error.what());
    }
    benchmark::ClearRegisteredBenchmarks();
    return status;
}
