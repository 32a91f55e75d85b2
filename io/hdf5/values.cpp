#include "io/hdf5/values.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "io/hdf5/handle.hpp"

namespace halotile {
namespace {

constexpr std::size_t largest_value_bytes = std::size_t{32} << 20;

// Reads every element, converted to a type, into a buffer.
using Reader = std::function<herr_t(hid_t type, void* buffer)>;

// Whether elements point to something elsewhere in the file.
bool holds_pointers(hid_t type) {
  switch (H5Tget_class(type)) {
    case H5T_REFERENCE:
    case H5T_VLEN:
      return true;
    case H5T_STRING:
      return H5Tis_variable_str(type) > 0;
    case H5T_ARRAY:
      return holds_pointers(Hdf5Id(H5Tget_super(type)));
    case H5T_COMPOUND:
      for (int member = 0; member < H5Tget_nmembers(type); ++member) {
        if (holds_pointers(Hdf5Id(H5Tget_member_type(type, member)))) return true;
      }
      return false;
    default:
      return false;
  }
}

bool read_variable_texts(hid_t type, std::size_t count, const Reader& read, Hdf5Value& value) {
  std::vector<char*> texts(count);
  if (read(type, texts.data()) < 0) return false;
  for (char* text : texts) {
    value.texts.emplace_back(text == nullptr ? "" : text);
    H5free_memory(text);
  }
  return true;
}

std::optional<Hdf5Value> read_value(hid_t stored_type, hid_t space, const Reader& read) {
  // A copy is no longer tied to the file, as a named type is.
  const Hdf5Id type(H5Tcopy(stored_type));
  const std::size_t size = H5Tget_size(type);
  const auto count = static_cast<std::size_t>(H5Sget_simple_extent_npoints(space));
  if (size == 0 || count > largest_value_bytes / std::max(size, sizeof(double))) return {};

  Hdf5Value value;
  value.shape =
      H5Sget_simple_extent_type(space) == H5S_NULL ? std::vector<Index>{0} : hdf5_shape(space);
  std::size_t encoded_size = 0;
  if (H5Tencode(type, nullptr, &encoded_size) < 0) return {};
  value.type.resize(encoded_size);
  if (H5Tencode(type, value.type.data(), &encoded_size) < 0) return {};

  const H5T_class_t kind = H5Tget_class(type);
  if (holds_pointers(type)) {
    if (kind != H5T_STRING || (count > 0 && !read_variable_texts(type, count, read, value)))
      return {};
    return value;
  }
  if (count == 0) return value;
  value.bytes.resize(count * size);
  if (read(type, value.bytes.data()) < 0) return {};
  if (kind == H5T_STRING) {
    for (std::size_t i = 0; i < count; ++i) {
      const auto* text = reinterpret_cast<const char*>(value.bytes.data() + i * size);
      value.texts.emplace_back(text, strnlen(text, size));
    }
  } else if (kind == H5T_INTEGER || kind == H5T_FLOAT) {
    value.numbers.resize(count);
    if (read(H5T_NATIVE_DOUBLE, value.numbers.data()) < 0) return {};
  }
  return value;
}

herr_t list_name(hid_t /*object*/, const char* name, const H5A_info_t* /*info*/, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

}  // namespace

std::vector<Index> hdf5_shape(hid_t space) {
  std::vector<hsize_t> sizes(std::max(0, H5Sget_simple_extent_ndims(space)));
  H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  return {sizes.begin(), sizes.end()};
}

std::optional<Hdf5Value> read_attribute(hid_t object, const std::string& name) {
  if (H5Aexists(object, name.c_str()) <= 0) return {};
  const Hdf5Id attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  if (!attribute.valid()) return {};
  return read_value(Hdf5Id(H5Aget_type(attribute)), Hdf5Id(H5Aget_space(attribute)),
                    [&](hid_t type, void* buffer) { return H5Aread(attribute, type, buffer); });
}

std::string read_text_attribute(hid_t object, const std::string& name) {
  const auto value = read_attribute(object, name);
  return value && !value->texts.empty() ? value->texts.front() : "";
}

Hdf5Attributes read_attributes(hid_t object, std::vector<std::string>& left_out) {
  std::vector<std::string> names;
  H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, list_name, &names);
  Hdf5Attributes attributes;
  for (const std::string& name : names) {
    if (name == "DIMENSION_LIST" || name == "REFERENCE_LIST") continue;
    if (auto value = read_attribute(object, name)) {
      attributes.push_back({name, std::move(*value)});
    } else {
      left_out.push_back(name);
    }
  }
  return attributes;
}

std::optional<Hdf5Value> read_small_dataset(hid_t dataset) {
  return read_value(Hdf5Id(H5Dget_type(dataset)), Hdf5Id(H5Dget_space(dataset)),
                    [&](hid_t type, void* buffer) {
                      return H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
                    });
}

const Hdf5Value* find_attribute(const Hdf5Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Hdf5Attribute::name);
  return found == attributes.end() ? nullptr : &found->value;
}

std::string text_of(const Hdf5Attributes& attributes, std::string_view name) {
  const Hdf5Value* value = find_attribute(attributes, name);
  return value != nullptr && !value->texts.empty() ? value->texts.front() : "";
}

std::optional<double> number_of(const Hdf5Attributes& attributes, std::string_view name) {
  const Hdf5Value* value = find_attribute(attributes, name);
  if (value == nullptr || value->numbers.empty()) return {};
  return value->numbers.front();
}

}  // namespace halotile
