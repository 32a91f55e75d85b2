#include "engine/opencl/device_state.hpp"

#include "engine/host.hpp"
#include "engine/opencl/program_cache.hpp"
#include "engine/opencl/quirks.hpp"

namespace halotile {

cl::Buffer DeviceState::allocate(Index bytes) const {
  if (!settings_.is_host) return {context_, CL_MEM_READ_WRITE, static_cast<std::size_t>(bytes)};
  Pages pages = allocate_pages(bytes);
  cl::Buffer buffer(context_, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, pages.get());
  buffer.setDestructorCallback(
      [](cl_mem, void* memory) { FreePages()(static_cast<std::byte*>(memory)); }, pages.release());
  return buffer;
}

cl::Program DeviceState::program(const std::string& key, const ProgramSource& source) {
  const std::lock_guard lock(mutex_);
  if (const auto found = programs_.find(key); found != programs_.end()) return found->second;
  std::string text(settings_.computes_in_slot ? quirks::folded_grid : "");
  text += source.defines;
  for (const std::string_view part : source.texts) text += part;
  if (settings_.edit_source) settings_.edit_source(text);
  try {
    return programs_[key] = build_program(context_, settings_.device, text);
  } catch (const cl::BuildError& error) {
    const auto logs = error.getBuildLog();
    throw DeviceError("{} cannot build a program ({}); {}\n{}", settings_.traits.label,
                      describe(error), settings_.traits.advice,
                      logs.empty() ? "" : logs.front().second);
  }
}

Memory DeviceState::shared_buffer(const std::shared_ptr<const void>& owner, Index variant,
                                  Index bytes, const std::function<void(Memory)>& fill) {
  const std::lock_guard lock(mutex_);
  const std::pair key(owner.get(), variant);
  const auto found = buffers_.find(key);
  if (found != buffers_.end() && !found->second.owner.expired()) return found->second.buffer();
  std::erase_if(buffers_, [](const auto& entry) { return entry.second.owner.expired(); });
  const cl::Buffer buffer = allocate(bytes);
  fill(buffer());
  buffers_[key] = {owner, buffer};
  return buffer();
}

void DeviceState::once(const std::string& key, const std::function<void()>& work) {
  constexpr std::size_t keys_remembered = 10'000;
  const std::lock_guard lock(mutex_);
  if (done_.contains(key)) return;
  work();
  if (done_.size() >= keys_remembered) done_.clear();
  done_.insert(key);
}

DeviceError DeviceState::failure(const cl::Error& error) const {
  return DeviceError("{} failed ({}); {}", settings_.traits.label, describe(error),
                     settings_.traits.advice);
}

cl::Image2D make_uint16_image(const cl::Context& context, Extent size) {
  return {context, CL_MEM_READ_ONLY, cl::ImageFormat(CL_R, CL_UNSIGNED_INT16),
          static_cast<std::size_t>(size.width), static_cast<std::size_t>(size.height)};
}

}  // namespace halotile
