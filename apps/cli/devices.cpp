#include "apps/cli/commands.hpp"
#include "apps/cli/console.hpp"
#include "apps/job/descriptions.hpp"
#include "apps/job/json.hpp"
#include "engine/host.hpp"

namespace halotile {
namespace {

constexpr const char* examples = R"(Examples:
  halotile devices
  halotile devices --check

The indices are those that --devices takes.)";

struct Request {
  bool check = false;
  bool json = false;
  Options options;
};

// Null if the device gives every known answer.
std::exception_ptr fault_of(const DeviceInfo& device, DeviceOptions options) {
  try {
    options.selection = std::to_string(device.index);
    check_device(open_devices(options).front());
    return nullptr;
  } catch (const Error&) {
    return std::current_exception();
  }
}

void print_device(const DeviceInfo& device) {
  fmt::print("{}  {}  {}\n   {} compute units, {} of memory, {}{}\n   {}, driver {}\n",
             device.index, device.kind, device.name, device.compute_units,
             format_memory(device.memory_bytes),
             device.uint16_images ? "16-bit images" : "no 16-bit images",
             device.pci_address.empty() ? "" : ", PCI " + device.pci_address, device.platform,
             device.driver);
  std::fflush(stdout);  // a check takes a while
}

int show_devices(const Request& request) {
  const DeviceOptions options = request.options.for_devices();
  const std::vector<DeviceInfo> devices = list_devices(options.threads);
  if (devices.empty()) open_devices(options);  // says what to install
  Json list = Json::array();
  int status = 0;
  for (const DeviceInfo& device : devices) {
    Json& row = list.emplace_back(device_json(device));
    if (!request.json) print_device(device);
    if (!request.check) continue;
    const std::exception_ptr fault = fault_of(device, options);
    row["check"] = fault ? "failed" : "ok";
    if (!request.json) fmt::print("   known answers: {}\n", fault ? "failed" : "ok");
    if (fault) {
      row["error"] = error_message(fault);
      print_error(fault);
      status = 1;
    }
  }
  if (request.json) fmt::print("{}\n", json_text(list, 2));
  return status;
}

}  // namespace

Command devices_command() {
  const auto request = std::make_shared<Request>();
  Command command{.name = "devices",
                  .summary = "List the OpenCL devices",
                  .footer = examples,
                  .arguments = {{"--check", "", "Run a known answer of every step on each",
                                 store(request->check)},
                                {"--json", "", "Print JSON", store(request->json)}},
                  .run = [request] { return show_devices(*request); }};
  add_options(command, only({"upload", "threads"}), request->options);
  return command;
}

}  // namespace halotile
