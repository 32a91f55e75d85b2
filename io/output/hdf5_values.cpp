#include "io/output/hdf5_values.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

namespace halotile {
namespace {

constexpr std::string_view cannot_describe = "cannot describe an HDF5 object";

std::vector<unsigned char> encoded(hid_t type) {
  std::size_t size = 0;
  hdf5_check(H5Tencode(type, nullptr, &size), cannot_describe);
  std::vector<unsigned char> bytes(size);
  hdf5_check(H5Tencode(type, bytes.data(), &size), cannot_describe);
  return bytes;
}

// Calls `store(type, space, elements)`. The elements are null if there are none.
void unpack(const Hdf5Value& value, const std::function<void(hid_t, hid_t, const void*)>& store) {
  const Hdf5Id type(H5Tdecode(value.type.data()), cannot_describe);
  const Hdf5Id space = hdf5_space(value.shape);
  if (!value.bytes.empty()) return store(type, space, value.bytes.data());
  std::vector<const char*> texts(value.texts.size());
  std::ranges::transform(value.texts, texts.begin(), [](const auto& text) { return text.c_str(); });
  store(type, space, texts.empty() ? nullptr : texts.data());
}

Hdf5Id with_utf8_name(hid_t property_class) {
  Hdf5Id properties(H5Pcreate(property_class), cannot_describe);
  hdf5_check(H5Pset_char_encoding(properties, H5T_CSET_UTF8), cannot_describe);
  return properties;
}

}  // namespace

Hdf5Id hdf5_space(std::span<const Index> shape) {
  if (shape.size() == 1 && shape[0] == 0) return {H5Screate(H5S_NULL), cannot_describe};
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  return {H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr), cannot_describe};
}

Hdf5Id hdf5_creation(hid_t property_class) {
  Hdf5Id properties(H5Pcreate(property_class), cannot_describe);
  hdf5_check(H5Pset_obj_track_times(properties, false), cannot_describe);
  return properties;
}

Hdf5Id hdf5_link_creation() { return with_utf8_name(H5P_LINK_CREATE); }

Hdf5Value hdf5_texts(std::vector<std::string> texts) {
  // Of variable length, which h5py gives as `str`.
  const Hdf5Id type(H5Tcopy(H5T_C_S1), cannot_describe);
  hdf5_check(H5Tset_size(type, H5T_VARIABLE), cannot_describe);
  hdf5_check(H5Tset_cset(type, H5T_CSET_UTF8), cannot_describe);
  const Index count = std::ssize(texts);
  return {.type = encoded(type), .shape = {count}, .texts = std::move(texts)};
}

Hdf5Value hdf5_text(std::string text) {
  Hdf5Value value = hdf5_texts({std::move(text)});
  value.shape.clear();
  return value;
}

Hdf5Value hdf5_numbers(std::vector<double> numbers) {
  const auto bytes = std::as_bytes(std::span(numbers));
  const Index count = std::ssize(numbers);
  return {.type = encoded(H5T_NATIVE_DOUBLE),
          .shape = {count},
          .bytes = {bytes.begin(), bytes.end()},
          .numbers = std::move(numbers)};
}

Hdf5Value hdf5_number(double number, hid_t type) {
  Hdf5Value value = hdf5_numbers({number});
  value.shape.clear();
  value.type = encoded(type);
  value.bytes.resize(std::max(sizeof number, H5Tget_size(type)));
  hdf5_check(H5Tconvert(H5T_NATIVE_DOUBLE, type, 1, value.bytes.data(), nullptr, H5P_DEFAULT),
             cannot_describe);
  value.bytes.resize(H5Tget_size(type));
  return value;
}

void set_attribute(Hdf5Attributes& attributes, const std::string& name, Hdf5Value value) {
  std::erase_if(attributes, [&](const Hdf5Attribute& old) { return old.name == name; });
  attributes.push_back({name, std::move(value)});
}

void write_attributes(hid_t object, const Hdf5Attributes& attributes) {
  if (attributes.empty()) return;
  const Hdf5Id creation = with_utf8_name(H5P_ATTRIBUTE_CREATE);
  for (const Hdf5Attribute& attribute : attributes) {
    const std::string what = "cannot write the attribute '" + attribute.name + "'";
    unpack(attribute.value, [&](hid_t type, hid_t space, const void* elements) {
      const Hdf5Id stored(
          H5Acreate2(object, attribute.name.c_str(), type, space, creation, H5P_DEFAULT), what);
      if (elements != nullptr) hdf5_check(H5Awrite(stored, type, elements), what);
    });
  }
}

Hdf5Id write_array(hid_t group, const Hdf5Array& array) {
  const std::string what = "cannot write the dataset '" + array.name + "'";
  Hdf5Id dataset;
  unpack(array.value, [&](hid_t type, hid_t space, const void* elements) {
    dataset = Hdf5Id(H5Dcreate2(group, array.name.c_str(), type, space, hdf5_link_creation(),
                                hdf5_creation(H5P_DATASET_CREATE), H5P_DEFAULT),
                     what);
    if (elements == nullptr) return;
    hdf5_check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, elements), what);
  });
  write_attributes(dataset, array.attributes);
  return dataset;
}

}  // namespace halotile
