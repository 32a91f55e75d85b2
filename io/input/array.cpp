#include "io/input/stored_image.hpp"

namespace halotile {
namespace {

class ArrayStorage final : public Storage {
 public:
  ArrayStorage(const void* data, std::vector<Index> shape, std::vector<Index> strides,
               std::size_t y_axis)
      : data_(static_cast<const std::byte*>(data)),
        shape_(std::move(shape)),
        strides_(std::move(strides)),
        y_(y_axis) {
    strides_.resize(y_ + 3);
  }

  void read(const ReadRequest& request) override {
    const Box& box = request.pixels.box;
    const Index corner = box.y.begin * strides_[y_] + box.x.begin * strides_[y_ + 1] +
                         request.sample * strides_[y_ + 2];
    for (std::size_t i = 0; i < request.planes.size(); ++i) {
      Index offset = corner;
      Index plane = request.planes[i];
      for (std::size_t axis = y_; axis-- > 0; plane /= shape_[axis])
        offset += plane % shape_[axis] * strides_[axis];
      request.convert({data_ + offset, strides_[y_ + 1], strides_[y_]}, request.frame(i));
    }
  }

 private:
  const std::byte* data_;
  std::vector<Index> shape_;
  std::vector<Index> strides_;
  std::size_t y_;
};

}  // namespace

Input open_array(const ArrayView& array, const InputOptions& options) {
  StoredImage image{.name = {"the array"}, .metadata = {.sample_type = array.type}};
  image.metadata.axes = array_axes(image.name.text(), array.shape, options);
  const std::size_t y = &image.metadata.y() - image.metadata.axes.data();
  image.storage = std::make_shared<ArrayStorage>(array.data, array.shape, array.strides, y);
  if (array.mask != nullptr)
    image.mask = std::make_shared<ArrayStorage>(array.mask, array.shape, array.mask_strides, y);
  return select_from(std::move(image), options);
}

}  // namespace halotile
