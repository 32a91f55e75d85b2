#include "io/tiff/handle.hpp"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <mutex>

#include "engine/error.hpp"

namespace halotile {
namespace {

// Strip tables and tags are all that libtiff allocates for, and a header may claim any size.
constexpr tmsize_t largest_allocation = tmsize_t{128} << 20;

TIFFFieldInfo field(std::uint32_t tag, TIFFDataType type, const char* name) {
  const bool counted = type != TIFF_ASCII;
  const short count = counted ? TIFF_VARIABLE2 : TIFF_VARIABLE;
  return {tag, count, count, type, FIELD_CUSTOM, 1, counted, const_cast<char*>(name)};
}

TIFFExtendProc previous_extender = nullptr;

void add_fields(TIFF* tiff) {
  static const std::array fields = {
      field(tiff_tag::pixel_scale, TIFF_DOUBLE, "ModelPixelScale"),
      field(tiff_tag::tiepoints, TIFF_DOUBLE, "ModelTiepoint"),
      field(tiff_tag::transformation, TIFF_DOUBLE, "ModelTransformation"),
      field(tiff_tag::geo_key_directory, TIFF_SHORT, "GeoKeyDirectory"),
      field(tiff_tag::geo_double_params, TIFF_DOUBLE, "GeoDoubleParams"),
      field(tiff_tag::geo_ascii_params, TIFF_ASCII, "GeoAsciiParams"),
      field(tiff_tag::gdal_metadata, TIFF_ASCII, "GDALMetadata"),
      field(tiff_tag::gdal_nodata, TIFF_ASCII, "GDALNoData"),
      field(tiff_tag::imagej_byte_counts, TIFF_LONG, "IJMetadataByteCounts"),
      field(tiff_tag::imagej_metadata, TIFF_BYTE, "IJMetadata"),
      field(tiff_tag::rpc, TIFF_DOUBLE, "RPCCoefficients"),
  };
  TIFFMergeFieldInfo(tiff, fields.data(), fields.size());
}

void extend(TIFF* tiff) {
  add_fields(tiff);
  if (previous_extender != nullptr) previous_extender(tiff);
}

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

TiffHandle::TiffHandle(const std::filesystem::path& path, const char* mode, std::string name)
    : TiffHandle(name.empty() ? path.string() : std::move(name), [&](TIFFOpenOptions* options) {
        return TIFFOpenExt(path.c_str(), mode, options);
      }) {}

TiffHandle::TiffHandle(std::string name, const std::function<TIFF*(TIFFOpenOptions*)>& open)
    : name_(std::move(name)) {
  static std::once_flag registered;
  std::call_once(registered, [] { previous_extender = TIFFSetTagExtender(extend); });

  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), largest_allocation);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_first_error, first_error_.get());
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), drop_warning, nullptr);
  tiff_.reset(open(options.get()));
  if (!tiff_) fail("cannot open the TIFF");
}

void TiffHandle::fail(std::string_view what) const {
  if (first_error_->empty()) throw Error("{}: {}", name_, what);
  throw Error("{}: {} ({})", name_, what, *first_error_);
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
