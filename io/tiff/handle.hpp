#pragma once

#include <tiffio.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace halotile {

// Tags beyond libtiff's own.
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
  // `mode` is TIFFOpen's.
  TiffHandle(const std::filesystem::path& path, const char* mode);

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
  // Empty if the tag is absent, or holds floats where T is an integer.
  template <typename T>
  std::vector<T> array(std::uint32_t tag) const {
    switch (const Values found = values(tag); found.type) {
      case TIFF_ASCII:
      case TIFF_BYTE:
      case TIFF_UNDEFINED:
        return found.as<T, std::uint8_t>();
      case TIFF_SHORT:
        return found.as<T, std::uint16_t>();
      case TIFF_LONG:
        return found.as<T, std::uint32_t>();
      case TIFF_FLOAT:
        return found.as<T, float>();
      case TIFF_DOUBLE:
        return found.as<T, double>();
      default:
        return {};
    }
  }
  // Empty if the tag is absent.
  std::string text(std::uint32_t tag) const;

 private:
  struct Values {
    int type = TIFF_NOTYPE;  // as the file has it, so perhaps no TIFFDataType
    const void* data = nullptr;
    std::size_t count = 0;

    template <typename T, typename Stored>
    std::vector<T> as() const {
      const std::span stored(static_cast<const Stored*>(data), count);
      if (std::is_integral_v<T> && !std::is_integral_v<Stored>) return {};
      return std::vector<T>(stored.begin(), stored.end());
    }
  };
  Values values(std::uint32_t tag) const;

  std::string name_;
  std::unique_ptr<std::string> first_error_ = std::make_unique<std::string>();
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace halotile
