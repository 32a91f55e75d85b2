// TIFF's LZW. libtiff cannot decode a strip without loading all of it, and a strip may be a scan.

#include <array>
#include <cstring>
#include <vector>

#include "io/input/conversion.hpp"
#include "io/input/decompress.hpp"

namespace halotile {
namespace {

constexpr unsigned clear_code = 256;
constexpr unsigned end_code = 257;
constexpr unsigned first_free_code = 258;
// Some writers go on for a while after the table is full.
constexpr unsigned most_codes = 4096 + 1024;
// Short strings are copied as one vector of this size.
constexpr std::size_t copy_bytes = 16;

// Decodes the codes between two clear codes at a time. Each string of the table is then a part of
// what has been decoded, and a code is one copy.
class Lzw final : public Decompressor {
 public:
  explicit Lzw(ByteFeed feed) : Decompressor(std::move(feed)), text_(1 << 14) {
    for (unsigned code = 0; code < clear_code; ++code) {
      text_[code] = static_cast<std::byte>(code);
      strings_[code] = {code, 1};
    }
    // Before TIFF 5.0, codes began at the lowest bit.
    const std::span<const std::byte> in = input();
    old_style_ = in.size() > 1 && in[0] == std::byte{0} && (in[1] & std::byte{1}) != std::byte{0};
  }

 private:
  struct String {
    std::uint32_t begin;
    std::uint32_t size;
  };

  std::size_t read_some(std::span<std::byte> out) override {
    while (decoded_.empty() && !ended_) old_style_ ? decode_run<true>() : decode_run<false>();
    if (decoded_.empty() && is_corrupt_) throw CorruptData("it is not valid LZW");
    const std::size_t count = std::min(out.size(), decoded_.size());
    std::copy_n(decoded_.begin(), count, out.begin());
    decoded_ = decoded_.subspan(count);
    return count;
  }

  struct Bits {
    std::uint64_t value = 0;
    unsigned count = 0;
  };

  template <bool old_style>
  Bits refilled(Bits bits) {
    for (std::span<const std::byte> in; bits.count <= 32 && !(in = input()).empty();) {
      std::uint32_t word = std::to_integer<std::uint32_t>(in[0]);
      const unsigned taken = in.size() >= 4 ? 4 : 1;
      if (taken == 4) std::memcpy(&word, in.data(), 4);
      if (taken == 4 && !old_style) word = byte_swapped(word);
      bits.value = old_style ? bits.value | std::uint64_t{word} << bits.count
                             : bits.value << 8 * taken | word;
      bits.count += 8 * taken;
      consume(taken);
    }
    return bits;
  }

  template <bool old_style>
  void decode_run() {
    Bits bits = bits_;
    std::byte* text = text_.data();
    std::size_t room = text_.size();
    std::uint32_t end = clear_code;
    unsigned width = 9;
    // Each code defines the next free one as its own string and the first byte of the following.
    for (unsigned free_code = first_free_code;; ++free_code) {
      if (bits.count < width) bits = refilled<old_style>(bits);
      unsigned code = end_code;
      if (bits.count >= width) {
        bits.count -= width;
        code = (old_style ? bits.value : bits.value >> bits.count) & ((1U << width) - 1);
        if (old_style) bits.value >>= width;
      }
      // What follows the last pixel may be anything, so a fault counts only if more is wanted.
      if (code - clear_code < 2 || code >= free_code || free_code == most_codes) {
        ended_ = code != clear_code;
        is_corrupt_ = ended_ && code != end_code;
        break;
      }
      const auto [begin, size] = strings_[code];
      if (end + size + copy_bytes > room) {
        text_.resize(room = 2 * (end + size));
        text = text_.data();
      }
      // The newest string ends in the byte that this copy writes first.
      if (size <= copy_bytes && begin + size <= end) {
        std::memmove(text + end, text + begin, copy_bytes);
      } else {
        std::memcpy(text + end, text + begin, size - 1);
        text[end + size - 1] = text[begin + size - 1];
      }
      strings_[free_code] = {end, size + 1};
      end += size;
      if (free_code + (old_style ? 0 : 1) >= 1U << width && width < 12) ++width;
    }
    bits_ = bits;
    decoded_ = {text + clear_code, text + end};
  }

  std::vector<std::byte> text_;  // each byte value once, and then the decoded run
  std::array<String, most_codes> strings_;
  std::span<const std::byte> decoded_;
  Bits bits_;
  bool old_style_ = false;
  bool ended_ = false;
  bool is_corrupt_ = false;
};

}  // namespace

std::unique_ptr<Decompressor> lzw_decompressor(ByteFeed feed) {
  return std::make_unique<Lzw>(std::move(feed));
}

}  // namespace halotile
