#pragma once

#include <hdf5.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/metadata.hpp"

// Reads attributes and small datasets into values. The caller holds the Hdf5Lock.

namespace halotile {

// The sizes of a dataspace: none for a scalar.
std::vector<Index> hdf5_shape(hid_t space);

// Nothing, if the attribute is absent or cannot be held in a value.
std::optional<Hdf5Value> read_attribute(hid_t object, const std::string& name);
// Empty, unless the attribute is text.
std::string read_text_attribute(hid_t object, const std::string& name);

// All that can be copied. The others' names are added to `left_out`, but for the lists that tie
// dimension scales to their datasets.
Hdf5Attributes read_attributes(hid_t object, std::vector<std::string>& left_out);

// Nothing, if it cannot be held in a value or is larger than metadata ever is.
std::optional<Hdf5Value> read_small_dataset(hid_t dataset);

// Null if there is none of that name.
const Hdf5Value* find_attribute(const Hdf5Attributes& attributes, std::string_view name);
// The first element, if the attribute is there and is of that kind.
std::string text_of(const Hdf5Attributes& attributes, std::string_view name);
std::optional<double> number_of(const Hdf5Attributes& attributes, std::string_view name);

}  // namespace halotile
