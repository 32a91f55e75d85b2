#pragma once

#include <string>
#include <vector>

#include "apps/job/progress.hpp"
#include "apps/job/report.hpp"

// A job's figures in words.
namespace halotile {

double share_done(const JobProgress& progress);  // from 0 to 1

// "42%  8/20 files  310 Mpx/s  12 s left", where the pixels so far took `seconds`.
std::string progress_text(const JobProgress& progress, double seconds);

// What became of the files, at what rate, and what held it back.
std::vector<std::string> summary_lines(const JobReport& report);

std::string megapixels_text(double pixels);

}  // namespace halotile
