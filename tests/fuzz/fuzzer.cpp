// libFuzzer targets for halotile's own parsers. HALOTILE_FUZZ names the one to run. An Error is a
// right answer to bad input; any other exception, a crash or a hang is a finding.

#include <sys/mman.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "apps/job/job.hpp"
#include "apps/job/recipe.hpp"
#include "io/input/decompress.hpp"
#include "io/input/tiff/descriptions.hpp"
#include "io/output/carry/to_hdf5.hpp"
#include "io/output/carry/to_tiff.hpp"
#include "io/output/journal.hpp"
#include "kernels/kernel_text.hpp"

namespace halotile {
namespace {

using Text = std::string_view;

// Files are kept out of it, because a name could be any file of this machine.
void check_steps(std::vector<StepSpec> steps) {
  for (StepSpec& step : steps) step.parameters.erase("file");
  Chain(steps, {}, [](const std::string&) -> std::shared_ptr<Source> { throw Error("no files"); });
}

void fuzz_options(Text text) {
  Options options;
  const std::size_t equals = std::min(text.find('='), text.size());
  set_option(options, text.substr(0, equals), text.substr(std::min(equals + 1, text.size())));
  check_options(options);
  // What a record holds must set the same options again.
  Options again;
  for (const auto& [key, value] : result_options(options)) set_option(again, key, value);
  if (result_options(again) != result_options(options)) std::abort();
}

// Checksums would keep a fuzzer out, so it also gets to write an entry that is sealed for it.
void fuzz_journal(Text text) {
  const JournalContext context{
      .identity = 1, .shape = {100, 80, 3}, .block_count = 12, .largest_block = 4096};
  parse_journal(text, context);
  const Progress progress =
      parse_journal(journal_header(1, 1) + seal(text.substr(0, text.size() / 8 * 8)), context);
  uncovered(whole(context.shape), progress.boxes);
}

// The first byte picks the codec, and the second the size of the pieces that are fed.
void fuzz_codecs(Text text) {
  constexpr std::array codecs{lzw_decompressor, packbits_decompressor, deflate_decompressor,
                              zstd_decompressor, lzma_decompressor};
  if (text.size() < 2) return;
  std::span<const std::byte> rest = std::as_bytes(std::span(text.substr(2)));
  const auto decompressor = codecs.at(static_cast<unsigned char>(text[0]) % codecs.size())([&] {
    const auto piece =
        rest.first(std::min<std::size_t>(rest.size(), 1 + static_cast<unsigned char>(text[1])));
    rest = rest.subspan(piece.size());
    return piece;
  });
  std::vector<std::byte> out(777);
  for (int i = 0; i < 100; ++i) decompressor->read(out);
  decompressor->finish(1 << 16);
}

// Reads the start of an image, and carries its metadata to both kinds of output.
void fuzz_file(Text bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) < 0) std::abort();
  const ImageName name{fmt::format("/proc/self/fd/{}", file)};
  if (detect_format(name.file) != Format::tiff) return;
  describe(name);
  const Input input = open_input(name, {.channel = ChannelChoice{0}, .series = 0});
  const SourceLayout& layout = input.source->layout();
  if (layout.chunk_bytes > 1 << 24 || layout.shape.frames > 10'000) return;
  const Box box = intersect(whole(layout.shape), whole(Shape{70, 50, 3}));
  const OutputSpec spec{.extent = box.rect().extent(),
                        .outer_axes = input.metadata.outer_shape(),
                        .provenance = {std::make_shared<Metadata>(input.metadata)}};
  carry_to_tiff(spec);
  carry_to_hdf5(spec, {"data"}, false);
  input.source->read(PixelBuffer(layout.type, box).view());
}

// The text becomes the description of a valid TIFF with six pages of 8x4.
void fuzz_description(Text text) {
  std::string bytes("II*\0\x48\0\0\0", 8);
  bytes.append(64, '\1');
  const auto put = [&](std::uint32_t value, int size) {
    bytes.append(reinterpret_cast<char*>(&value), size);
  };
  constexpr std::uint32_t pages = 6;
  constexpr std::uint32_t page_bytes = 2 + 6 * 12 + 4;
  for (std::uint32_t page = 1; page <= pages; ++page) {
    put(6, 2);
    for (const auto [tag, value] :
         std::array<std::array<std::uint32_t, 2>, 6>{{{256, 8},
                                                      {257, 4},
                                                      {258, 16},
                                                      {270, 72 + pages * page_bytes},
                                                      {273, 8},
                                                      {279, 64}}}) {
      put(tag, 2);
      put(tag == TIFFTAG_IMAGEDESCRIPTION ? TIFF_ASCII : TIFF_LONG, 2);
      put(tag == TIFFTAG_IMAGEDESCRIPTION ? text.size() + 5 : 1, 4);
      put(value, 4);
    }
    put(page < pages ? 72 + page * page_bytes : 0, 4);
  }
  fuzz_file(bytes.append(text).append(5, '\0'));
}

const std::map<Text, void (*)(Text)> targets{
    {"steps", [](Text text) { check_steps({parse_step(text)}); }},
    {"options", fuzz_options},
    {"job", [](Text text) { check_steps(parse_job_file(text, "job.toml").steps); }},
    {"kernel", [](Text text) { parse_kernel_text(text); }},
    {"record", [](Text text) { record_text(parse_record(text)); }},
    {"journal", fuzz_journal},
    {"codecs", fuzz_codecs},
    {"description", fuzz_description},
    {"tiff", fuzz_file},
};

}  // namespace
}  // namespace halotile

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const auto target = halotile::targets.at(std::getenv("HALOTILE_FUZZ"));
  try {
    target({data, size});
  } catch (const halotile::Error&) {
  }
  return 0;
}
