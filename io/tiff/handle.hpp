#pragma once

#include <tiffio.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace halotile {

// Tags that every TiffHandle knows beyond libtiff's own. Arrays pass a uint32 count before their
// pointer, to TIFFSetField and TIFFGetField alike; texts pass none.
namespace tiff_tag {
inline constexpr std::uint32_t pixel_scale = 33550;         // doubles
inline constexpr std::uint32_t tiepoints = 33922;           // doubles
inline constexpr std::uint32_t transformation = 34264;      // doubles
inline constexpr std::uint32_t geo_key_directory = 34735;   // uint16s
inline constexpr std::uint32_t geo_double_params = 34736;   // doubles
inline constexpr std::uint32_t geo_ascii_params = 34737;    // text
inline constexpr std::uint32_t gdal_metadata = 42112;       // text
inline constexpr std::uint32_t gdal_nodata = 42113;         // text
inline constexpr std::uint32_t imagej_byte_counts = 50838;  // uint32s
inline constexpr std::uint32_t imagej_metadata = 50839;     // bytes
inline constexpr std::uint32_t rpc = 50844;                 // doubles
}  // namespace tiff_tag

// An open TIFF, for one thread at a time. libtiff's errors are kept for `fail`, not printed, and
// its warnings are dropped: valid instrument files raise them.
class TiffHandle {
 public:
  // `mode` is TIFFOpen's. Messages start with `name`, or else with the path.
  TiffHandle(const std::filesystem::path& path, const char* mode, std::string name = {});
  // For TIFFClientOpenExt and TIFFFdOpenExt: `open` passes the options on to one of them.
  TiffHandle(std::string name, const std::function<TIFF*(TIFFOpenOptions*)>& open);

  TIFF* get() const { return tiff_.get(); }
  const std::string& name() const { return name_; }

  // Throws an Error of the name, `what` and libtiff's first complaint since `forget_errors`.
  [[noreturn]] void fail(std::string_view what) const;
  void forget_errors() const { first_error_->clear(); }

  // Tags of the current directory. T must be the type that libtiff passes for the tag.
  template <typename T>
  std::optional<T> scalar(std::uint32_t tag) const {
    T value{};
    return TIFFGetField(get(), tag, &value) == 1 ? std::optional(value) : std::nullopt;
  }
  template <typename T>
  std::vector<T> array(std::uint32_t tag) const {
    std::uint32_t count = 0;
    const T* values = nullptr;
    if (TIFFGetField(get(), tag, &count, &values) != 1 || values == nullptr) return {};
    return {values, values + count};
  }
  // Empty if the tag is absent. It also reads text tags that are not registered.
  std::string text(std::uint32_t tag) const;

 private:
  std::string name_;
  std::unique_ptr<std::string> first_error_ = std::make_unique<std::string>();
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace halotile
