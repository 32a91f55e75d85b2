#include "io/output/journal.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace halotile {
namespace {

static_assert(std::endian::native == std::endian::little, "files are written in the host's order");

using Words = std::vector<Index>;
constexpr std::size_t word_bytes = sizeof(Index);
constexpr Index magic = 0x656c69746f6c6168;  // "halotile"
constexpr Index words_per_box = 6;
constexpr Index words_per_block = 4;
constexpr Index largest_spool = Index{1} << 60;

std::string text_of(const Words& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * word_bytes};
}

Words words_of(std::string_view bytes) {
  Words words(bytes.size() / word_bytes);
  if (!words.empty()) std::memcpy(words.data(), bytes.data(), words.size() * word_bytes);
  return words;
}

Index checksum(std::string_view bytes) {
  return static_cast<Index>(XXH3_64bits(bytes.data(), bytes.size()));
}

// Takes the next header or entry off `bytes`. Empty if it is torn.
Words unseal(std::string_view& bytes) {
  if (bytes.size() < 2 * word_bytes) return {};
  const auto length = static_cast<std::size_t>(words_of(bytes.substr(0, word_bytes))[0]);
  if (length > bytes.size() - 2 * word_bytes) return {};
  const std::string_view payload = bytes.substr(word_bytes, length);
  if (words_of(bytes.substr(word_bytes + length, word_bytes))[0] != checksum(payload)) return {};
  bytes.remove_prefix(length + 2 * word_bytes);
  return words_of(payload);
}

std::optional<Progress> parse_entry(const Words& words, const JournalContext& context) {
  const Index listed = std::ssize(words) - 2;
  if (listed < 0 || words[1] < 0 || words[1] > listed / words_per_box) return std::nullopt;
  if ((listed - words[1] * words_per_box) % words_per_block != 0) return std::nullopt;

  Progress progress;
  auto word = words.begin() + 2;
  for (Index i = 0; i < words[1]; ++i, word += words_per_box) {
    const Box box{{word[0], word[1]}, {word[2], word[3]}, {word[4], word[5]}};
    if (box.empty() || !whole(context.shape).contains(box)) return std::nullopt;
    progress.boxes.push_back(box);
  }
  for (; word != words.end(); word += words_per_block) {
    const SpooledBlock block{word[0], context.writer, word[1], word[2],
                             static_cast<std::uint64_t>(word[3])};
    if (!Interval{0, context.block_count}.contains(block.number) ||
        !Interval{0, largest_spool}.contains(block.offset) ||
        !Interval{1, context.largest_block + 1}.contains(block.size)) {
      return std::nullopt;
    }
    progress.blocks.push_back(block);
  }
  return progress;
}

}  // namespace

std::string seal(std::string_view words) {
  return text_of({std::ssize(words)}).append(words).append(text_of({checksum(words)}));
}

std::string journal_header(std::uint64_t identity, std::uint64_t boot) {
  return seal(
      text_of({magic, journal_version, static_cast<Index>(identity), static_cast<Index>(boot)}));
}

std::string journal_entry(const Progress& progress, bool synced) {
  Words words{synced ? 1 : 0, std::ssize(progress.boxes)};
  for (const Box& box : progress.boxes) {
    words.insert(words.end(), {box.x.begin, box.x.end, box.y.begin, box.y.end, box.frames.begin,
                               box.frames.end});
  }
  for (const SpooledBlock& block : progress.blocks) {
    words.insert(words.end(),
                 {block.number, block.offset, block.size, static_cast<Index>(block.checksum)});
  }
  return seal(text_of(words));
}

Progress parse_journal(std::string_view bytes, const JournalContext& context) {
  const Words header = unseal(bytes);
  if (header.size() != 4 || header[0] != magic || header[1] != journal_version ||
      static_cast<std::uint64_t>(header[2]) != context.identity) {
    return {};
  }
  const auto boot = static_cast<std::uint64_t>(header[3]);
  const bool unsynced_survives = !context.boot || (boot != 0 && boot == *context.boot);

  Progress progress;
  while (true) {
    const Words words = unseal(bytes);
    const std::optional<Progress> entry = parse_entry(words, context);
    if (!entry) return progress;
    if (words[0] == 1 || unsynced_survives) progress.add(*entry);
  }
}

}  // namespace halotile
