#include "io/input/decompress.hpp"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/per_thread.hpp"

namespace halotile {
namespace {

// The libraries count in 32 bits.
template <typename Byte>
std::span<Byte> at_most_1gb(std::span<Byte> bytes) {
  return bytes.first(std::min<std::size_t>(bytes.size(), 1 << 30));
}

using ZstdContext = std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)>;

// What a thread keeps from one stream to the next. zstd's is absent while a stream has it.
struct Decoders {
  std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> deflate{
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor};
  ZstdContext zstd{nullptr, ZSTD_freeDCtx};
};

class Stored : public Decompressor {
 public:
  using Decompressor::Decompressor;

 protected:
  std::size_t read_some(std::span<std::byte> out) override {
    const std::span<const std::byte> in = input();
    const std::size_t count = std::min(in.size(), out.size());
    std::copy_n(in.begin(), count, out.begin());
    consume(count);
    return count;
  }
};

// Runs of one byte, and runs of stored ones.
class PackBits final : public Stored {
 public:
  using Stored::Stored;

 private:
  std::size_t read_some(std::span<std::byte> out) override {
    while (left_ == 0) {
      std::byte header{};
      if (Stored::read_some({&header, 1}) == 0) return 0;
      const int count = std::to_integer<int>(header);
      if (count == 128) continue;
      repeats_ = count > 128;
      if (repeats_ && Stored::read_some({&value_, 1}) == 0) return 0;
      left_ = repeats_ ? 257 - count : count + 1;
    }
    out = out.first(std::min(out.size(), left_));
    if (repeats_) std::ranges::fill(out, value_);
    const std::size_t count = repeats_ ? out.size() : Stored::read_some(out);
    left_ -= count;
    return count;
  }

  std::size_t left_ = 0;
  bool repeats_ = false;
  std::byte value_{};
};

// A library's decoder, which takes what it can of the input at each call.
class LibraryDecompressor : public Decompressor {
 protected:
  using Decompressor::Decompressor;

  struct Advance {
    std::size_t used;
    std::size_t given;
    bool ended;
  };
  virtual Advance advance(std::span<const std::byte> in, std::span<std::byte> out) = 0;

 private:
  bool has_checksum() const final { return true; }

  std::size_t read_some(std::span<std::byte> out) final {
    while (!ended_) {
      const auto [used, given, ended] = advance(at_most_1gb(input()), at_most_1gb(out));
      consume(used);
      ended_ = ended;
      if (given > 0) return given;
      if (used == 0 && !ended) throw CorruptData("it is cut short");
    }
    return 0;
  }

  bool ended_ = false;
};

class Deflate final : public LibraryDecompressor {
 public:
  explicit Deflate(ByteFeed feed) : LibraryDecompressor(std::move(feed)) {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_ZLIB;
  }

 private:
  Advance advance(std::span<const std::byte> in, std::span<std::byte> out) override {
    // libdeflate is a quarter faster, but takes only a whole stream at once.
    if (std::exchange(is_fresh_, false)) {
      const auto& whole = per_thread<Decoders>().deflate;
      Advance all{.ended = true};
      if (whole &&
          libdeflate_zlib_decompress_ex(whole.get(), in.data(), in.size(), out.data(), out.size(),
                                        &all.used, &all.given) == LIBDEFLATE_SUCCESS)
        return all;
    }
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(in.data()));
    state_.avail_in = in.size();
    state_.next_out = reinterpret_cast<std::uint8_t*>(out.data());
    state_.avail_out = out.size();
    if (const int status = isal_inflate(&state_); status != ISAL_DECOMP_OK) {
      throw CorruptData("{}", status == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong"
                                                                : "it is not valid Deflate");
    }
    return {in.size() - state_.avail_in, out.size() - state_.avail_out,
            state_.block_state == ISAL_BLOCK_FINISH};
  }

  bool is_fresh_ = true;
  inflate_state state_;
};

class Zstd final : public LibraryDecompressor {
 public:
  explicit Zstd(ByteFeed feed) : LibraryDecompressor(std::move(feed)) {
    if (!context_) context_.reset(ZSTD_createDCtx());
    if (!context_) throw std::bad_alloc();
    ZSTD_DCtx_reset(context_.get(), ZSTD_reset_session_only);
  }
  ~Zstd() override {
    if (ZSTD_sizeof_DCtx(context_.get()) <= 1 << 20)
      per_thread<Decoders>().zstd = std::move(context_);
  }

 private:
  Advance advance(std::span<const std::byte> in, std::span<std::byte> out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) throw CorruptData("zstd: {}", ZSTD_getErrorName(status));
    return {from.pos, to.pos, status == 0};
  }

  ZstdContext context_ = std::move(per_thread<Decoders>().zstd);
};

class Lzma final : public LibraryDecompressor {
 public:
  explicit Lzma(ByteFeed feed) : LibraryDecompressor(std::move(feed)) {
    constexpr std::uint64_t memory_limit = 128 << 20;  // the strongest preset needs half of it
    if (lzma_stream_decoder(&stream_, memory_limit, 0) != LZMA_OK) throw std::bad_alloc();
  }
  ~Lzma() override { lzma_end(&stream_); }

 private:
  Advance advance(std::span<const std::byte> in, std::span<std::byte> out) override {
    stream_.next_in = reinterpret_cast<const std::uint8_t*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<std::uint8_t*>(out.data());
    stream_.avail_out = out.size();
    const lzma_ret status = lzma_code(&stream_, LZMA_RUN);
    if (status != LZMA_OK && status != LZMA_STREAM_END) throw CorruptData("it is not valid LZMA");
    return {in.size() - stream_.avail_in, out.size() - stream_.avail_out,
            status == LZMA_STREAM_END};
  }

  lzma_stream stream_ = LZMA_STREAM_INIT;
};

}  // namespace

void Decompressor::read(std::span<std::byte> out) {
  while (!out.empty()) {
    const std::size_t count = read_some(out);
    if (count == 0) throw CorruptData("it holds {} bytes too few", out.size());
    out = out.subspan(count);
  }
}

void Decompressor::finish(std::size_t slack) {
  std::array<std::byte, 4096> padding;
  for (std::size_t count = 0; has_checksum() && (count = read_some(padding)) > 0; slack -= count) {
    if (count > slack) throw CorruptData("it holds more bytes than its pixels take");
  }
}

std::unique_ptr<Decompressor> stored_bytes(ByteFeed feed) {
  return std::make_unique<Stored>(std::move(feed));
}
std::unique_ptr<Decompressor> deflate_decompressor(ByteFeed feed) {
  return std::make_unique<Deflate>(std::move(feed));
}
std::unique_ptr<Decompressor> zstd_decompressor(ByteFeed feed) {
  return std::make_unique<Zstd>(std::move(feed));
}
std::unique_ptr<Decompressor> lzma_decompressor(ByteFeed feed) {
  return std::make_unique<Lzma>(std::move(feed));
}
std::unique_ptr<Decompressor> packbits_decompressor(ByteFeed feed) {
  return std::make_unique<PackBits>(std::move(feed));
}

}  // namespace halotile
