#pragma once

#include <string>

#include "apps/job/options.hpp"
#include "apps/job/progress.hpp"
#include "apps/job/report.hpp"

namespace halotile {

struct SynthJob {
  std::string output;
  Shape shape;
  Index seed = 0;
  Options options;  // of which compress, threads, update, overwrite and no_sync count
};

// Writes a `TestScan` under the rules of any other output. Throws if that fails.
Outcome write_test_scan(const SynthJob& job, const KeepGoing& keep_going);

}  // namespace halotile
