#include "io/output/carry/ome.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "engine/text.hpp"
#include "io/xml.hpp"

namespace halotile {
namespace {

using Node = pugi::xml_node;

// Removes each element below `root` for which `unwanted` holds, and counts them.
template <typename Predicate>
int remove_all(Node root, Predicate unwanted) {
  int removed = 0;
  // Without recursion, as annotations may nest to any depth.
  std::vector<Node> parents{root};
  while (!parents.empty()) {
    Node parent = parents.back();
    parents.pop_back();
    for (const Node child : std::vector<Node>(parent.begin(), parent.end())) {
      if (unwanted(child)) {
        parent.remove_child(child);
        ++removed;
      } else if (local_name(child) != "Value") {  // whose contents are not OME's
        parents.push_back(child);
      }
    }
  }
  return removed;
}

template <typename Value>
void set(Node node, const std::string& name, const Value& value) {
  pugi::xml_attribute attribute = node.attribute(name.c_str());
  if (attribute.empty()) attribute = node.append_attribute(name.c_str());
  attribute = fmt::format("{}", value).c_str();
}

// What the output has of the axis Z, C or T. Empty where it has their mean.
Interval kept(const Origin& origin, char letter) {
  for (const Axis& axis : origin.metadata().axes) {
    if (axis.name != std::string_view(&letter, 1)) continue;
    return axis.role == Axis::Role::channel && axis.selected.size() > 1 ? Interval{}
                                                                        : axis.selected;
  }
  return {0, 1};
}

// The output's outer axes take their own order, and axes of length 1 stay where they were.
std::string dimension_order(const Origin& origin, std::string order) {
  std::string outer;
  for (const KeptAxis& axis : origin.outer_axes()) outer += axis.axis->name;
  auto next = outer.rbegin();
  for (char& letter : order) {
    if (next != outer.rend() && outer.find(letter) != outer.npos) letter = *next++;
  }
  return order;
}

// A position in the microscope's own frame has no known relation to pixels, and stays.
void move_position(Node plane, const std::string& name, const KeptAxis& kept) {
  const auto step_unit = metres_per(kept.axis->unit);
  const auto unit = metres_per(plane.attribute((name + "Unit").c_str()).value());
  const auto position = leading_number(plane.attribute(name.c_str()).value());
  if (kept.indices.begin == 0 || !position || !kept.axis->step || !step_unit || !unit) return;
  const double distance = static_cast<double>(kept.indices.begin) * *kept.axis->step;
  set(plane, name, *position + distance * (*step_unit / *unit));
}

void cut_planes(const Origin& origin, Node pixels) {
  for (const Node plane : children(pixels, "Plane")) {
    bool wanted = true;
    for (const char letter : {'Z', 'C', 'T'}) {
      const std::string name = std::string("The") + letter;
      const Index index = plane.attribute(name.c_str()).as_llong();
      wanted = wanted && kept(origin, letter).contains(index);
      set(plane, name, index - kept(origin, letter).begin);
    }
    move_position(plane, "PositionX", origin.x());
    move_position(plane, "PositionY", origin.y());
    if (!wanted) pixels.remove_child(plane);
  }
}

void cut_channels(const Origin& origin, Node pixels) {
  const Interval wanted = kept(origin, 'C');
  Index index = 0;
  for (Node channel : children(pixels, "Channel")) {
    set(channel, "SamplesPerPixel", 1);
    if (wanted.empty() && index == 0) {
      // The mean has the name, colour and wavelengths of none of them.
      const std::string id = channel.attribute("ID").value();
      channel.remove_attributes();
      channel.remove_children();
      set(channel, "ID", id);
    } else if (!wanted.contains(index)) {
      pixels.remove_child(channel);
    }
    ++index;
  }
}

void describe_pixels(const Origin& origin, Node pixels) {
  const OutputSpec& spec = origin.spec();
  set(pixels, "Type",
      spec.type == PixelType::float32 ? "float"
      : spec.type == PixelType::int32 ? "int32"
                                      : "uint16");
  set(pixels, "BigEndian", "false");
  set(pixels, "SizeX", spec.extent.width);
  set(pixels, "SizeY", spec.extent.height);
  for (const char letter : {'Z', 'C', 'T'}) {
    set(pixels, std::string("Size") + letter, std::max<Index>(1, kept(origin, letter).size()));
  }
  set(pixels, "DimensionOrder",
      dimension_order(origin, pixels.attribute("DimensionOrder").as_string("XYZCT")));
  pixels.remove_attribute("SignificantBits");
  pixels.remove_attribute("Interleaved");
  remove_all(pixels, [](Node node) {
    static const std::set<std::string_view> stored{"BinData", "HashSHA1", "MetadataOnly",
                                                   "TiffData"};
    return stored.contains(local_name(node));
  });
  cut_channels(origin, pixels);
  cut_planes(origin, pixels);

  // The schema wants it between the channels and the planes.
  const std::vector<Node> channels = children(pixels, "Channel");
  const std::string_view own_name = pixels.name();
  const std::string name = std::string(own_name.substr(0, own_name.find(':') + 1)) + "TiffData";
  const Node data = channels.empty() ? pixels.prepend_child(name.c_str())
                                     : pixels.insert_child_after(name.c_str(), channels.back());
  set(data, "IFD", 0);
  set(data, "PlaneCount", spec.shape().frames);
}

// Removes the annotations of a namespace with all references to them, and tells if there were any.
bool remove_annotations(Node root, std::string_view annotation_namespace) {
  std::set<std::string, std::less<>> ids;
  remove_all(root, [&](Node node) {
    const bool found = node.attribute("Namespace").value() == annotation_namespace;
    if (found) ids.insert(node.attribute("ID").value());
    return found;
  });
  if (ids.empty()) return false;
  remove_all(root, [&](Node node) {
    return local_name(node) == "AnnotationRef" && ids.contains(node.attribute("ID").value());
  });
  return true;
}

}  // namespace

std::string ome_description(Origin& origin, const OmeMetadata& ome) {
  pugi::xml_document document;
  document.load_buffer(ome.xml.data(), ome.xml.size(),
                       pugi::parse_default | pugi::parse_ws_pcdata_single);
  Node root = document.document_element();
  const Node image = children(root, "Image").at(ome.image);
  root.remove_attribute("UUID");  // which names the input's file
  const std::string id = image.attribute("ID").value();
  remove_all(root, [&](Node node) {
    return (local_name(node) == "Image" && node != image) ||
           (local_name(node) == "ImageRef" && node.attribute("ID").value() != id);
  });
  for (const Node pixels : children(image, "Pixels")) describe_pixels(origin, pixels);

  remove_annotations(root, "openmicroscopy.org/PyramidResolution");
  if (origin.planes_cut() &&
      remove_annotations(root, "openmicroscopy.org/omero/dimension/modulo")) {
    origin.leave_out("OME's modulo axes, which do not fit the chosen planes");
  }
  const auto drawn = [](Node node) {
    return local_name(node).starts_with("ROI") ||
           local_name(node).starts_with("MicrobeamManipulation");
  };
  if ((origin.cropped() || origin.planes_cut()) && remove_all(root, drawn) > 0) {
    origin.leave_out("OME's regions of interest, which were drawn on the whole image");
  }
  std::ostringstream text;
  text << R"(<?xml version="1.0" encoding="UTF-8"?>)";
  root.print(text, "", pugi::format_raw);
  return text.str();
}

}  // namespace halotile
