#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/hdf5/handle.hpp"
#include "io/metadata.hpp"

// Makes values, and writes them as attributes and small datasets. The caller holds the Hdf5Lock.

namespace halotile {

// Empty for a scalar.
Hdf5Id hdf5_space(std::span<const Index> shape);
// Creation properties of a class, without the times that would make equal outputs differ.
Hdf5Id hdf5_creation(hid_t property_class);
// Creation properties of a link whose name is UTF-8.
Hdf5Id hdf5_link_creation();

Hdf5Value hdf5_text(std::string text);
Hdf5Value hdf5_texts(std::vector<std::string> texts);
Hdf5Value hdf5_numbers(std::vector<double> numbers);
// A scalar, converted to a numeric type.
Hdf5Value hdf5_number(double number, hid_t type = H5T_NATIVE_DOUBLE);

// Replaces any of that name.
void set_attribute(Hdf5Attributes& attributes, const std::string& name, Hdf5Value value);

void write_attributes(hid_t object, const Hdf5Attributes& attributes);
Hdf5Id write_array(hid_t group, const Hdf5Array& array);

}  // namespace halotile
