#include "kernels/median_network.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "engine/geometry.hpp"

namespace halotile {
namespace {

// Each row is sorted once. Rows that several windows share are merged once, and after each merge
// the values that can no longer be a median are dropped. The compiler removes what is left unused.
class NetworkWriter {
 public:
  NetworkWriter(int size, int rows) : size_(size) { select({0, rows}, {}, {}, size * size / 2); }

  std::string definition() const { return "#define NETWORK" + text_ + "\n"; }

 private:
  using Sorted = std::vector<int>;  // numbers of values, lowest first

  int value(const std::string& expression) {
    const auto [entry, is_new] = values_.emplace(expression, values_.size());
    if (is_new) text_ += fmt::format(" \\\n  const Ranked v{} = {};", entry->second, expression);
    return entry->second;
  }

  Sorted ordered(int a, int b) {
    return {value(fmt::format("LOW(v{}, v{})", a, b)), value(fmt::format("HIGH(v{}, v{})", a, b))};
  }

  static Sorted every_other(const Sorted& values, std::size_t first) {
    Sorted picked;
    for (std::size_t i = first; i < values.size(); i += 2) picked.push_back(values[i]);
    return picked;
  }

  // Batcher's odd-even merge.
  Sorted merge(const Sorted& a, const Sorted& b) {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    if (a.size() == 1 && b.size() == 1) return ordered(a[0], b[0]);
    const Sorted even = merge(every_other(a, 0), every_other(b, 0));
    const Sorted odd = merge(every_other(a, 1), every_other(b, 1));
    Sorted merged{even[0]};
    for (std::size_t i = 0; i < odd.size() || i + 1 < even.size(); ++i) {
      if (i < odd.size() && i + 1 < even.size()) {
        for (const int v : ordered(odd[i], even[i + 1])) merged.push_back(v);
      } else {
        merged.push_back(i < odd.size() ? odd[i] : even[i + 1]);
      }
    }
    return merged;
  }

  Sorted sort(Interval x, Interval y) {
    if (y.empty()) return {};
    if (x.size() == 1) return {value(fmt::format("PIXEL({}, {})", x.begin, y.begin))};
    const bool by_rows = y.size() > 1;
    const Index cut = by_rows ? y.begin + y.size() / 2 : x.begin + x.size() / 2;
    const Sorted first = by_rows ? sort(x, {y.begin, cut}) : sort({x.begin, cut}, y);
    return merge(first, by_rows ? sort(x, {cut, y.end}) : sort({cut, x.end}, y));
  }

  // `candidates` is what is left of the rows `merged`, and the median has `rank` among them and the
  // rows still to come.
  void select(Interval windows, Interval merged, Sorted candidates, Index rank) {
    const Interval shared{windows.end - 1, std::max(windows.begin + size_, windows.end - 1)};
    const Interval added = merged.empty()                ? shared
                           : shared.begin < merged.begin ? Interval{shared.begin, merged.begin}
                                                         : Interval{merged.end, shared.end};
    candidates = merge(candidates, sort({0, size_}, added));
    const Index to_come = size_ * (size_ - shared.size());
    const Index too_low = std::max<Index>(rank - to_come, 0);
    candidates.resize(std::min(std::ssize(candidates), rank + 1));
    candidates.erase(candidates.begin(), candidates.begin() + too_low);
    if (windows.size() == 1) {
      text_ += fmt::format(" \\\n  RESULT({}, v{});", windows.begin, candidates.front());
      return;
    }
    const Index middle = windows.begin + windows.size() / 2;
    select({windows.begin, middle}, shared, candidates, rank - too_low);
    select({middle, windows.end}, shared, candidates, rank - too_low);
  }

  Index size_;
  std::map<std::string, int> values_;
  std::string text_;
};

}  // namespace

std::string_view median_network(int size, int rows) {
  static std::mutex mutex;
  static std::map<std::pair<int, int>, std::string> networks;
  const std::lock_guard lock(mutex);
  std::string& text = networks[{size, rows}];
  if (text.empty()) text = NetworkWriter(size, rows).definition();
  return text;
}

}  // namespace halotile
