#include <cstdio>

#include "state.hpp"

using namespace cudacost::fake;

namespace {

cudaDeviceProp properties_of(const Device& gpu) {
  cudaDeviceProp properties{};
  gpu.name.copy(properties.name, sizeof properties.name - 1);
  properties.totalGlobalMem = gpu.memory_bytes;
  properties.integrated = gpu.integrated ? 1 : 0;
  properties.major = gpu.compute_major;
  properties.multiProcessorCount = 4;
  properties.maxThreadsPerMultiProcessor = 2048;
  properties.maxThreadsPerBlock = 1024;
  properties.l2CacheSize = 4096;
  properties.memoryBusWidth = 4096;
  return properties;
}

std::map<cudaDeviceAttr, int> attributes_of(const Device& gpu) {
  const cudaDeviceProp properties = properties_of(gpu);
  return {
      {cudaDevAttrClockRate, 1'000'000},
      {cudaDevAttrComputeCapabilityMajor, properties.major},
      {cudaDevAttrComputeCapabilityMinor, properties.minor},
      {cudaDevAttrComputeMode,
       gpu.busy || gpu.exclusive ? cudaComputeModeExclusiveProcess : cudaComputeModeDefault},
      {cudaDevAttrConcurrentManagedAccess, gpu.concurrent_managed_access ? 1 : 0},
      {cudaDevAttrGlobalMemoryBusWidth, properties.memoryBusWidth},
      {cudaDevAttrKernelExecTimeout, gpu.watchdog ? 1 : 0},
      {cudaDevAttrL2CacheSize, properties.l2CacheSize},
      {cudaDevAttrMaxThreadsPerMultiProcessor, properties.maxThreadsPerMultiProcessor},
      {cudaDevAttrMemoryClockRate, 10'000'000},
      {cudaDevAttrMpsEnabled, gpu.mps != Mps::off ? 1 : 0},
      {cudaDevAttrMultiProcessorCount, properties.multiProcessorCount},
      {cudaDevAttrNumaConfig,
       gpu.own_numa_node ? cudaDeviceNumaConfigNumaNode : cudaDeviceNumaConfigNone},
      {cudaDevAttrNumaId, gpu.own_numa_node.value_or(-1)},
  };
}

cudaError_t with_gpu(int device, const std::function<cudaError_t(const Device&)>& call) {
  return api([&] {
    return is_device(device) ? call(state().config.gpus[device]) : cudaErrorInvalidDevice;
  });
}

// A connection serves both directions.
bool has_room_for(int device, int peer) {
  std::set<int> peers{peer};
  for (const auto& [src, dst] : state().enabled_links) {
    if (src == device) peers.insert(dst);
    if (dst == device) peers.insert(src);
  }
  return peers.size() <= state().config.most_peers;
}

}  // namespace

cudaError_t cudaDriverGetVersion(int* version) {
  *version = state().config.driver_version;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return api([&] {
    *count = static_cast<int>(state().config.gpus.size());
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return api([&] {
    *device = this_thread().device;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return with_gpu(device, [&](const Device& gpu) {
    if (gpu.busy) return cudaErrorDevicesUnavailable;
    this_thread().device = device;
    state().contexts.insert(device);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceReset() {
  return api([] {
    state().contexts.erase(this_thread().device);
    return cudaSuccess;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return with_gpu(device, [&](const Device& gpu) {
    *properties = properties_of(gpu);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return with_gpu(device, [&](const Device& gpu) {
    const auto attributes = attributes_of(gpu);
    if (!attributes.contains(attribute)) return cudaErrorNotSupported;
    *value = attributes.at(attribute);
    return cudaSuccess;
  });
}

// In a domain that real machines do not use, so that sysfs knows nothing of it.
cudaError_t cudaDeviceGetPCIBusId(char* address, int length, int device) {
  return with_gpu(device, [&](const Device& gpu) {
    std::snprintf(address, length, "FFFF:%02X:00.0", gpu.instance_of.value_or(device));
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* possible, int device, int peer) {
  return api([&] {
    if (!is_device(device) || !is_device(peer)) return cudaErrorInvalidDevice;
    *possible = state().config.peer_links.contains({device, peer}) ? 1 : 0;
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int src, int dst) {
  return api([&] {
    if (!is_device(src) || !is_device(dst) || src == dst) return cudaErrorInvalidDevice;
    if (attribute != cudaDevP2PAttrPerformanceRank) return cudaErrorNotSupported;
    const auto& ranks = state().config.ranks;
    *value = ranks.contains({src, dst}) ? ranks.at({src, dst}) : 0;
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return in_context([&] {
    const std::pair link(this_thread().device, peer);
    if (flags != 0) return cudaErrorInvalidValue;
    if (!state().config.peer_links.contains(link)) return cudaErrorInvalidDevice;
    if (!has_room_for(link.first, peer) || !has_room_for(peer, link.first))
      return cudaErrorTooManyPeers;
    return state().enabled_links.insert(link).second ? cudaSuccess
                                                     : cudaErrorPeerAccessAlreadyEnabled;
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return in_context([&] {
    if (!is_device(peer)) return cudaErrorInvalidDevice;
    return state().enabled_links.erase({this_thread().device, peer}) == 1
               ? cudaSuccess
               : cudaErrorPeerAccessNotEnabled;
  });
}
