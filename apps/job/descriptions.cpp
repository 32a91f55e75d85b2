#include "apps/job/descriptions.hpp"

#include "apps/job/record.hpp"

namespace halotile {

Json file_json(std::string_view name, const Options& options) {
  check_options(options);
  const ImageName image = parse_image_name(name);
  Json json = describe(image, options.for_input());
  if (const std::string record = inspect_output(image.file).record; !record.empty()) {
    try {
      parse_record(record);
      json["record"] = Json::parse(record);
    } catch (const Error& error) {
      json["record"] = {{"error", error.what()}};
    }
  }
  return json;
}

Json device_json(const DeviceInfo& device) {
  return {{"index", device.index},
          {"name", device.name},
          {"kind", device.kind},
          {"platform", device.platform},
          {"driver", device.driver},
          {"pci_address", device.pci_address},
          {"compute_units", device.compute_units},
          {"memory_bytes", device.memory_bytes},
          {"uint16_images", device.uint16_images}};
}

}  // namespace halotile
