#include <cstring>
#include <fstream>

#include "engine/hash.hpp"
#include "kernels/correlation.hpp"
#include "kernels/kernel_text.hpp"
#include "kernels/steps/steps.hpp"

namespace halotile {
namespace {

// The largest kernel with 60 letters for each number.
constexpr std::size_t largest_text = std::size_t{64} << 20;

// Nothing, if the name is not that of a text file. Headers of images hold zero bytes.
std::optional<std::string> read_text(const std::string& name) {
  std::ifstream file(name, std::ios::binary);
  if (!file || std::filesystem::is_directory(name)) return std::nullopt;
  std::string text;
  for (std::array<char, 1 << 16> piece{}; file.read(piece.data(), piece.size()).gcount() > 0;) {
    text.append(piece.data(), file.gcount());
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
      throw UsageError("it is UTF-16 text; save it as UTF-8");
    }
    if (std::memchr(piece.data(), 0, file.gcount()) != nullptr) return std::nullopt;
    if (text.size() > largest_text) throw UsageError("it is larger than the limit of 64 MB");
  }
  return text;
}

Matrix read_image(Source& source) {
  const SourceLayout& layout = source.layout();
  const Shape shape = layout.shape;
  if (shape.frames > 1 || std::max(shape.width, shape.height) > largest_kernel_side) {
    throw UsageError("it has {0} frames of {1}x{2}, but a kernel is one frame of at most {3}x{3}",
                     shape.frames, shape.width, shape.height, largest_kernel_side);
  }
  const PixelBuffer pixels(layout.type, whole(shape));
  source.read(pixels.view());
  const Field values = exactly(pixels.view(), layout.nodata_mark()).value;
  Matrix matrix{shape.extent()};
  for_each_pixel(values.rect(), [&](Index x, Index y) {
    if (std::isnan(values.at(x, y))) throw UsageError("its pixel {},{} is nodata", x, y);
    matrix.values.push_back(values.at(x, y));
  });
  return matrix;
}

Matrix read_file(Parameters& parameters) {
  const std::string name = parameters.file_name("file");
  Matrix matrix;
  bool is_image = false;
  try {
    if (name.starts_with(":/")) throw UsageError("a kernel cannot come from the input itself");
    const std::optional<std::string> text = read_text(name);
    is_image = !text;
    matrix = text ? parse_kernel_text(*text) : read_image(*parameters.opener()(name));
  } catch (const UsageError& error) {
    throw parameters.error("file", "{}: {}", name, error.what());
  } catch (const Error& error) {
    throw parameters.error("file", "{}", error.what());
  }
  if (is_image && !parameters.has("normalize")) {
    throw parameters.error(
        "normalize",
        "{} is an image, so say whether to divide it by its sum: normalize=true or normalize=false",
        name);
  }
  StepRecord& record = parameters.record();
  record.kernel_keys = {"file"};
  record.weights_hash = fmt::format("{}x{}:{}", matrix.size.width, matrix.size.height,
                                    hash_of(std::as_bytes(std::span(matrix.values))));
  return matrix;
}

void normalize(Matrix& matrix, const Parameters& parameters) {
  const Weights weights(matrix);
  // Decimal weights that cancel leave a rounding error in place of their zero.
  if (std::abs(weights.sum()) <= 1e-9 * weights.absolute_sum()) {
    throw parameters.error("normalize", "the weights add up to zero, so they cannot be normalised");
  }
  for (double& weight : matrix.values) weight /= weights.sum();
}

}  // namespace

StepPointer kernel_step(Parameters& parameters) {
  const std::optional<Matrix>& given = parameters.spec().weights;
  if (given && parameters.has("file"))
    throw parameters.error("file", "give weights or a file, not both");
  parameters.record().spec.weights = given;
  Matrix matrix = given ? *given : read_file(parameters);
  const char* key = given ? "weights" : "file";
  if (matrix.values.empty() ||
      std::max(matrix.size.width, matrix.size.height) > largest_kernel_side) {
    throw parameters.error(key, "a kernel is 1x1 to {0}x{0}, not {1}x{2}", largest_kernel_side,
                           matrix.size.width, matrix.size.height);
  }
  for (const double weight : matrix.values) {
    if (!(std::abs(weight) <= 1e30))
      throw parameters.error(key, "the weight {} is not within +-1e30", weight);
  }
  if (parameters.flag("normalize", false)) normalize(matrix, parameters);
  return std::make_shared<Correlation>(parameters.flag("correlate", false)
                                           ? Weights(std::move(matrix))
                                           : Weights::flipped(std::move(matrix)));
}

}  // namespace halotile
