#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/output.hpp"

namespace halotile {

// An axis of the output, and the indices of the input's file that it covers.
struct KeptAxis {
  const Axis* axis;
  Interval indices;

  bool cut() const { return indices.size() != axis->size; }
};

// true value = stored * scale + offset, in `unit`
struct ValueScale {
  std::optional<double> scale;
  std::optional<double> offset;
  std::string unit;
};

// The input's metadata as one output sees it, and a list of what that output cannot hold.
class Origin {
 public:
  // The spec must have metadata, and outlives this.
  explicit Origin(const OutputSpec& spec);

  const OutputSpec& spec() const { return spec_; }
  const Metadata& metadata() const { return *spec_.provenance.metadata; }

  // Outermost first: the last two are y and x.
  const std::vector<KeptAxis>& axes() const { return axes_; }
  std::span<const KeptAxis> outer_axes() const { return {axes_.data(), axes_.size() - 2}; }
  const KeptAxis& x() const { return axes_.back(); }
  const KeptAxis& y() const { return axes_[axes_.size() - 2]; }
  bool cropped() const { return x().cut() || y().cut(); }
  // Whether the output has fewer planes than the file, or only their mean.
  bool planes_cut() const;

  // What is true of the output's values.
  const ValueScale& values() const { return values_; }
  bool values_lost() const { return values_lost_; }

  void leave_out(std::string what) { left_out_.push_back(std::move(what)); }
  // Leaves out "KIND a, b and 3 more", if there are any names.
  void leave_out(std::string_view kind, const std::vector<std::string>& names);
  std::vector<std::string> notes() const;

 private:
  const OutputSpec& spec_;
  std::vector<KeptAxis> axes_;
  ValueScale values_;
  bool values_lost_ = false;
  std::vector<std::string> left_out_;
};

// Whether an attribute or item of this name speaks of the input's stored values, as statistics,
// ranges and flags do. So do a scale and a nodata value, which an output states anew.
bool describes_values(std::string_view name);

// The length of a unit in metres, however files spell it. Nothing for other units.
std::optional<double> metres_per(std::string_view unit);
bool is_time_unit(std::string_view unit);

// Whether an axis has a step that says more than "one pixel".
bool calibrated(const Axis& axis);

}  // namespace halotile
