#include "io/input/chunk_cache.hpp"

#include <memory>

namespace halotile {

void ChunkCache::set_capacity(Index chunks) {
  const std::scoped_lock lock(mutex_);
  capacity_ = std::max<Index>(chunks, 1);
  changed_.notify_all();
}

bool ChunkCache::holds(Index number) {
  const std::scoped_lock lock(mutex_);
  return by_number_.contains(number);
}

// An entry for a new chunk, or the end if all are in use.
ChunkCache::Entries::iterator ChunkCache::make_room() {
  while (std::ssize(entries_) >= capacity_) {
    const auto idle = std::ranges::find(entries_, 0, &Entry::users);
    if (idle == entries_.end()) return idle;
    by_number_.erase(idle->number);
    if (std::ssize(entries_) == capacity_) return idle;
    entries_.erase(idle);
  }
  return entries_.emplace(entries_.end());
}

void ChunkCache::fill(std::unique_lock<std::mutex>& lock, Entries::iterator entry) {
  lock.unlock();
  try {
    const bool found = decode_(entry->number, entry->bytes);
    lock.lock();
    entry->state = found ? Entry::present : Entry::absent;
    changed_.notify_all();
  } catch (...) {
    // Whoever waits for it tries again, and so gets the error too.
    lock.lock();
    by_number_.erase(entry->number);
    entries_.erase(entry);
    changed_.notify_all();
    throw;
  }
}

bool ChunkCache::visit(Index number, bool may_wait, const Use& use) {
  std::unique_lock lock(mutex_);
  Entries::iterator entry;
  bool is_new = false;
  while (true) {
    const auto found = by_number_.find(number);
    is_new = found == by_number_.end();
    entry = is_new ? make_room() : found->second;
    if (entry != entries_.end() && (is_new || entry->state != Entry::decoding)) break;
    if (!may_wait) return false;
    changed_.wait(lock);
  }
  ++entry->users;
  entries_.splice(entries_.end(), entries_, entry);
  if (is_new) {
    entry->number = number;
    entry->state = Entry::decoding;
    by_number_[number] = entry;
    fill(lock, entry);
  }
  lock.unlock();
  const auto release = [this](Entry* used) {
    const std::scoped_lock again(mutex_);
    if (--used->users == 0) changed_.notify_all();
  };
  const std::unique_ptr<Entry, decltype(release)> in_use(&*entry, release);
  use(entry->state == Entry::present ? entry->bytes.data() : nullptr);
  return true;
}

}  // namespace halotile
