#pragma once

#include <memory>
#include <vector>

#include "engine/source.hpp"

namespace halotile {

// One frame: the mean of the valid pixels on `frames` of a source, and with `of_rows` on all its
// rows too. It is computed as it is read, and kept if it takes no more than `keep_bytes`.
std::shared_ptr<Source> mean_of(std::shared_ptr<Source> source, std::vector<Interval> frames,
                                bool of_rows, Index keep_bytes);

}  // namespace halotile
