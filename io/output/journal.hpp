#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/output/progress.hpp"

// The bytes of a journal: a header and then entries, each sealed with its length and a checksum.
// All numbers are 64-bit little-endian words.
//
//   header  "halotile", format version, identity of the work, boot of the machine
//   entry   synced?, number of boxes, the boxes, then the blocks
//
// An entry is appended only after the pixels that it lists were written. If they were also synced
// it holds for good, and otherwise until the machine restarts.

namespace halotile {

inline constexpr std::uint64_t journal_version = 1;

std::string journal_header(std::uint64_t identity, std::uint64_t boot);
std::string journal_entry(const Progress& progress, bool synced);
// Wraps the words of a header or an entry.
std::string seal(std::string_view words);

// What a journal must agree with to be believed.
struct JournalContext {
  std::uint64_t identity = 0;
  // Unsynced entries count if the journal is of this boot, and all do if it is not set. 0 is a boot
  // that could not be told, and equals none.
  std::optional<std::uint64_t> boot;
  Shape shape;
  Index block_count = 0;
  Index largest_block = 0;  // bytes
  Index writer = 0;
};

// The work that a journal vouches for, up to its first entry that is torn or makes no sense.
Progress parse_journal(std::string_view bytes, const JournalContext& context);

}  // namespace halotile
