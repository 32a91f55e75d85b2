#include "kernels/chain.hpp"

#include "engine/hash.hpp"
#include "kernels/chain_filter.hpp"
#include "kernels/steps/steps.hpp"

namespace halotile {
namespace {

std::string identity_of(const StepRecord& record) {
  std::string identity = record.spec.name + " " + record.weights_hash;
  for (const auto& [key, value] : record.spec.parameters)
    identity += fmt::format(" {}={}", key, value);
  if (const std::optional<Matrix>& weights = record.spec.weights) {
    identity += fmt::format(" {} {}", weights->size.width,
                            hash_of(std::as_bytes(std::span(weights->values))));
  }
  return identity;
}

}  // namespace

struct Chain::State {
  ChainOptions options;
  std::vector<StepRecord> records;
  std::vector<Link> links;    // in float32, and then perhaps rounded
  std::optional<Link> exact;  // the same in integers, for inputs of up to 16 bits
  std::optional<double> offset_gain = 1;

  std::shared_ptr<ChainFilter> filter(const SourceLayout& input,
                                      const ImageOpener& in_input) const {
    return std::make_shared<ChainFilter>(
        exact && input.short_integers ? std::vector{*exact} : links, options.border, input,
        in_input);
  }

  void make_exact() {
    const double constant = options.border.mode == BorderMode::constant ? options.border.value : 0;
    if (links.size() != 1 || constant != std::trunc(constant) || std::abs(constant) > 0x1p24)
      return;
    const double largest = std::max(65535.0, std::abs(constant));
    if (const StepPointer step = links[0].step->exact(largest)) {
      exact = {step, fmt::format("{} exact {}", links[0].identity, largest)};
    }
  }
};

Chain::Chain(const std::vector<StepSpec>& steps, const ChainOptions& options,
             const ImageOpener& open)
    : state_(std::make_shared<State>(State{options})) {
  constexpr std::size_t most_steps = 100;
  if (steps.empty() || steps.size() > most_steps) {
    throw UsageError("a chain has 1 to {} steps, not {}; -f copy only converts", most_steps,
                     steps.size());
  }
  if (!(std::abs(options.border.value) <= std::numeric_limits<float>::max())) {
    throw UsageError("--cval: {} is not a number that float32 holds", options.border.value);
  }
  const bool is_int32 = options.output == PixelType::int32;
  State& state = *state_;
  for (const StepSpec& spec : steps) {
    Parameters parameters(spec, options, open);
    const StepPointer step = make_step(parameters);
    if (is_int32 && step->gives_ratios()) {
      throw UsageError("{}: its results lie near 1, which --dtype int32 would round away",
                       spec.name);
    }
    state.records.push_back(parameters.record());
    // Every step converts its input, so a copy among others has nothing to do.
    if (step != conversion_step()) state.links.push_back({step, identity_of(parameters.record())});
    const std::optional<double> gain = step->offset_gain();
    state.offset_gain =
        state.offset_gain && gain ? std::optional(*state.offset_gain * *gain) : std::nullopt;
  }
  if (is_int32) {
    state.make_exact();
    state.links.push_back({rounding_step(), "rounding"});
  }
  if (state.links.empty()) state.links.push_back({conversion_step(), "copy"});
}

const std::vector<StepRecord>& Chain::records() const { return state_->records; }

std::optional<double> Chain::offset_gain() const { return state_->offset_gain; }

BoundChain Chain::bind(const SourceLayout& input, const ImageOpener& open_in_input) const {
  const std::shared_ptr<const ChainFilter> filter = state_->filter(input, open_in_input);
  return {filter, filter->may_give_nodata(), filter->traits().block};
}

std::optional<Mismatch> Chain::compare(Source& input, const ImageOpener& open_in_input,
                                       const PixelView& result) const {
  const std::shared_ptr<const ChainFilter> filter = state_->filter(input.layout(), open_in_input);
  const auto mismatch = [&](bool whole_blocks) {
    return find_mismatch(
        filter->reference(input, result.box.rect(), result.box.frames.begin, whole_blocks), result);
  };
  const std::optional<Mismatch> strict = mismatch(false);
  return strict && filter->traits().block.area() > 1 ? mismatch(true) : strict;
}

}  // namespace halotile
