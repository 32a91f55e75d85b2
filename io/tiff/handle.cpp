#include "io/tiff/handle.hpp"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>

#include "engine/error.hpp"

namespace halotile {
namespace {

// Strip tables and tags are all that libtiff allocates for, and a header may claim any size.
constexpr tmsize_t largest_allocation = tmsize_t{128} << 20;

int keep_first_error(TIFF* /*tiff*/, void* first_error, const char* /*module*/, const char* format,
                     va_list arguments) {
  auto& kept = *static_cast<std::string*>(first_error);
  if (kept.empty()) {
    std::array<char, 400> message{};
    std::vsnprintf(message.data(), message.size(), format, arguments);
    kept = message.data();
  }
  return 1;
}

int drop_warning(TIFF* /*tiff*/, void* /*data*/, const char* /*module*/, const char* /*format*/,
                 va_list /*arguments*/) {
  return 1;
}

}  // namespace

TiffHandle::TiffHandle(const std::filesystem::path& path, const char* mode) : name_(path) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), largest_allocation);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_first_error, first_error_.get());
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), drop_warning, nullptr);
  tiff_.reset(TIFFOpenExt(path.c_str(), mode, options.get()));
  if (!tiff_) fail("cannot open the TIFF");
}

void TiffHandle::fail(std::string_view what) const {
  if (first_error_->empty()) throw Error("{}: {}", name_, what);
  throw Error("{}: {} ({})", name_, what, *first_error_);
}

// Tags are not registered with libtiff: that would change them for all of its users in the process,
// and libgeotiff counts them in another type. So each is taken as libtiff describes it.
TiffHandle::Values TiffHandle::values(std::uint32_t tag) const {
  const TIFFField* field = TIFFFindField(get(), tag, TIFF_ANY);
  if (field == nullptr || TIFFFieldPassCount(field) == 0) return {};
  Values found{TIFFFieldDataType(field)};
  const auto fetch = [&](auto count) {
    if (TIFFGetField(get(), tag, &count, &found.data) == 1 && found.data != nullptr)
      found.count = count;
  };
  TIFFFieldSetGetCountSize(field) == 2 ? fetch(std::uint16_t{}) : fetch(std::uint32_t{});
  return found;
}

std::string TiffHandle::text(std::uint32_t tag) const {
  const TIFFField* known = TIFFFindField(get(), tag, TIFF_ANY);
  if (known == nullptr || TIFFFieldDataType(known) != TIFF_ASCII) return {};
  if (TIFFFieldPassCount(known) != 0) {
    const std::vector<char> letters = array<char>(tag);
    return {letters.begin(), std::find(letters.begin(), letters.end(), '\0')};
  }
  const char* value = scalar<const char*>(tag).value_or(nullptr);
  return value == nullptr ? "" : value;
}

}  // namespace halotile
