#pragma once

#include <functional>
#include <memory>
#include <span>

#include "engine/error.hpp"

namespace halotile {

// Compressed data is damaged. Whoever knows the file and the part adds them to the message.
class CorruptData : public Error {
 public:
  using Error::Error;
};

// Gives the next compressed bytes, which stay valid until the next call, and none at their end.
using ByteFeed = std::function<std::span<const std::byte>()>;

// Feeds these bytes in one piece.
inline ByteFeed feed_of(std::span<const std::byte> bytes) {
  return [bytes]() mutable { return std::exchange(bytes, {}); };
}

// Decodes one stream, a piece at a time. Its functions throw CorruptData.
class Decompressor {
 public:
  explicit Decompressor(ByteFeed feed) : feed_(std::move(feed)) {}
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  // Fills all of `out`.
  void read(std::span<std::byte> out);
  // Goes on to the stream's checksum, if it has one. Up to `slack` bytes of padding may come first.
  void finish(std::size_t slack);

 protected:
  // Decodes at least one byte, or none at the end of the stream.
  virtual std::size_t read_some(std::span<std::byte> out) = 0;
  virtual bool has_checksum() const { return false; }

  // What has been fed and not yet used. Empty only at the end.
  std::span<const std::byte> input() {
    if (input_.empty()) input_ = feed_();
    return input_;
  }
  void consume(std::size_t bytes) { input_ = input_.subspan(bytes); }

 private:
  ByteFeed feed_;
  std::span<const std::byte> input_;
};

using MakeDecompressor = std::unique_ptr<Decompressor> (*)(ByteFeed);

std::unique_ptr<Decompressor> stored_bytes(ByteFeed feed);
std::unique_ptr<Decompressor> deflate_decompressor(ByteFeed feed);
std::unique_ptr<Decompressor> zstd_decompressor(ByteFeed feed);
std::unique_ptr<Decompressor> lzma_decompressor(ByteFeed feed);
std::unique_ptr<Decompressor> packbits_decompressor(ByteFeed feed);
std::unique_ptr<Decompressor> lzw_decompressor(ByteFeed feed);

}  // namespace halotile
