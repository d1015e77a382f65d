#include "runtime/client/Client.h"
#include "runtime/client/Library.h"
#include "runtime/client/Transfer.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Endian.h"

namespace wis::client {

/// A variable's first bytes, for a segment at `base`.
static std::string relocated(const GlobalsLayout::Variable &variable,
                             uint64_t base) {
  std::string bytes = variable.initialiser;
  for (uint64_t offset : variable.relocations)
    llvm::support::endian::write64le(
        &bytes[offset], llvm::support::endian::read64le(&bytes[offset]) + base);
  return bytes;
}

static Result initialise(Context &context, const GlobalsLayout &layout,
                         uint64_t base) {
  // A stream of its own, since the program's may be blocked or being captured.
  Streams &streams = context.device.client.streams;
  Stream *stream = nullptr;
  WIS_TRY(
      streams.create(context, cudaStreamNonBlocking, leastPriority, stream));
  auto destroy = llvm::make_scope_exit([&] { streams.destroy(*stream); });
  WIS_TRY(fill(*stream, fillOf<uint8_t>(base, 0, layout.size), Timing::Async));
  for (const GlobalsLayout::Variable &variable : layout.variables) {
    std::string bytes = relocated(variable, base);
    WIS_TRY(copy(*stream,
                 linearCopy(base + variable.offset, bytes.data(), bytes.size()),
                 Timing::Async));
  }
  return stream->synchronize();
}

/// Whether each device needs its own copy. nvcc's string literals do not.
static bool isPerDevice(const GlobalsLayout::Variable &variable) {
  return !variable.managed && !variable.name.starts_with("$") &&
         !variable.name.starts_with("__unnamed_");
}

Result Module::placeGlobals(const GlobalsLayout &layout) {
  Client &client = context.device.client;
  Allocation segment = {.range = {0, layout.size},
                        .programs = false,
                        .device = context.device.index,
                        .context = &context};
  auto place = [&] {
    WIS_TRY(client.memory.allocate(segment, layout.alignment));
    Result result = initialise(context, layout, segment.range.base);
    if (result == cudaSuccess)
      globals = segment.range.base;
    else
      client.memory.release(segment.range.base);
    return result;
  };
  if (llvm::none_of(layout.variables,
                    [](const auto &variable) { return variable.managed; }))
    return place();

  // The variables are one segment, so a managed one takes the rest with it.
  std::lock_guard lock(client.managedMutex);
  Library::Managed &shared = library.managed;
  if (shared.client != &client) {
    segment.kind = MemoryKind::Managed;
    segment.context = nullptr;
    WIS_TRY(place());
    shared = {&client, context.device.index, globals};
  }
  if (shared.firstDevice != context.device.index &&
      llvm::any_of(layout.variables, isPerDevice))
    return unsupported(
        "a second device for a module with both managed and other variables");
  globals = shared.address;
  return cudaSuccess;
}

Result Module::load() {
  std::lock_guard lock(context.loadMutex);
  if (loaded)
    return cudaSuccess;
  WIS_TRY(library.program(context.device, program));
  if (program->globals().size != 0)
    WIS_TRY(placeGlobals(program->globals()));
  context.modules.insert(this);
  loaded = true;
  return cudaSuccess;
}

void Module::reset() {
  if (globals != library.managed.address)
    context.device.client.memory.release(globals);
  globals = 0;
  loaded = false;
  for (Function &function : functions)
    function.ready = false;
}

Function &Module::function(Kernel &kernel) {
  std::scoped_lock lock(context.loadMutex, libraryMutex());
  if (Function *made = kernel.functionIn(context))
    return *made;
  Function &function = functions.emplace_back(kernel, *this);
  function.next = kernel.functions;
  kernel.functions.store(&function, std::memory_order_release);
  return function;
}

Result Module::findVariable(llvm::StringRef name, Range &variable) {
  WIS_TRY(load());
  for (const GlobalsLayout::Variable &candidate :
       program->globals().variables) {
    if (candidate.name == name) {
      variable = {globals + candidate.offset, candidate.size};
      return cudaSuccess;
    }
  }
  return cudaErrorSymbolNotFound;
}

} // namespace wis::client
