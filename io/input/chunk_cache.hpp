#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "engine/geometry.hpp"

namespace halotile {

// Decoded chunks by their numbers. A chunk that several threads want is decoded by one of them,
// and those that are in use or being decoded count against the capacity too.
class ChunkCache {
 public:
  using Bytes = std::vector<std::byte>;
  // Fills a buffer that may hold an older chunk. Gives false if the file has no such chunk.
  using Decode = std::function<bool(Index number, Bytes& bytes)>;
  // Gets null for a chunk that the file does not have.
  using Use = std::function<void(const std::byte* bytes)>;

  explicit ChunkCache(Decode decode) : decode_(std::move(decode)) {}

  void set_capacity(Index chunks);
  bool holds(Index number);

  // Without `may_wait`, it gives false rather than wait for another thread.
  bool visit(Index number, bool may_wait, const Use& use);

 private:
  struct Entry {
    Index number = 0;
    Bytes bytes;
    enum { decoding, present, absent } state = decoding;
    int users = 0;
  };
  using Entries = std::list<Entry>;

  Entries::iterator make_room();
  void fill(std::unique_lock<std::mutex>& lock, Entries::iterator entry);

  Decode decode_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Index capacity_ = 1;
  Entries entries_;  // the one that was used longest ago comes first
  std::unordered_map<Index, Entries::iterator> by_number_;
};

}  // namespace halotile
