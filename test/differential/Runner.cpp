#include "test/differential/Runner.h"

#include <cuda.h>

#include <algorithm>
#include <atomic>
#include <format>
#include <future>
#include <memory>
#include <stdexcept>
#include <thread>

namespace wis::differential {
namespace {

constexpr unsigned threadsPerBlock = 128,
                   columnBytes = samples * sizeof(uint64_t);
/// Large enough to hide the cost of starting a compile, and small enough for it
/// to stay linear.
constexpr size_t codePerKernel = 6000;

/// All the samples of one operand.
using Column = std::pair<const Type *, unsigned>;

std::vector<Column> columnsOf(std::span<const Form> forms) {
  std::vector<Column> columns;
  for (const Form &form : forms)
    for (unsigned i = 0; i < form.operands.size(); ++i)
      if (Column column(form.operands[i], i);
          std::ranges::count(columns, column) == 0)
        columns.push_back(column);
  return columns;
}

void require(CUresult result, const char *context = "") {
  if (result == CUDA_SUCCESS)
    return;
  const char *name = "an unknown error";
  cuGetErrorName(result, &name);
  throw std::runtime_error(std::format("{} {}", name, context));
}

void runTogether(std::span<const Form> forms, std::span<Outcome> outcomes,
                 bool optimise) {
  char log[512] = {};
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER,
                            CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                            CU_JIT_OPTIMIZATION_LEVEL};
  void *values[] = {log, reinterpret_cast<void *>(sizeof log), nullptr};
  CUmodule module = nullptr;
  require(cuModuleLoadDataEx(&module, moduleFor(forms).c_str(),
                             optimise ? 2 : 3, options, values),
          log);
  std::unique_ptr<CUmod_st, decltype(&cuModuleUnload)> moduleOwner(
      module, cuModuleUnload);
  CUfunction kernel = nullptr;
  require(cuModuleGetFunction(&kernel, module, "forms"));

  // The results come first, then the scratch column, then the operands.
  std::vector<uint64_t> cells((forms.size() + 1) * samples);
  for (auto [type, position] : columnsOf(forms))
    for (unsigned sample = 0; sample < samples; ++sample)
      cells.push_back(operand(*type, position, sample));
  CUdeviceptr memory = 0;
  require(cuMemAlloc(&memory, cells.size() * sizeof(uint64_t)));
  auto release = [](CUdeviceptr *pointer) { cuMemFree(*pointer); };
  std::unique_ptr<CUdeviceptr, decltype(release)> memoryOwner(&memory);
  require(cuMemcpyHtoD(memory, cells.data(), cells.size() * sizeof(uint64_t)));
  void *arguments[] = {&memory};
  require(cuLaunchKernel(kernel, samples / threadsPerBlock, 1, 1,
                         threadsPerBlock, 1, 1, 0, nullptr, arguments,
                         nullptr));
  require(cuMemcpyDtoH(cells.data(), memory, forms.size() * columnBytes));
  for (size_t i = 0; i < forms.size(); ++i)
    outcomes[i].results.assign(&cells[i * samples], &cells[(i + 1) * samples]);
}

/// Halves a batch that fails, to find the forms that are to blame.
void runBatch(std::span<const Form> forms, std::span<Outcome> outcomes,
              bool optimise) {
  try {
    runTogether(forms, outcomes, optimise);
  } catch (const std::runtime_error &error) {
    require(cuCtxSynchronize(), ("in a kernel with " + forms[0].name).c_str());
    if (size_t half = forms.size() / 2) {
      runBatch(forms.first(half), outcomes.first(half), optimise);
      runBatch(forms.subspan(half), outcomes.subspan(half), optimise);
    } else {
      outcomes[0].error = error.what();
    }
  }
}

} // namespace

std::string moduleFor(std::span<const Form> forms) {
  std::vector<Column> columns = columnsOf(forms);
  std::string text =
      std::format(R"(.version 8.7
.target sm_90
.address_size 64
.visible .entry forms(.param .u64 memory) {{
.shared .align 16 .b64 slots[{0}];
.reg .b64 cells, global, result, w, column<{1}>;
.reg .b32 shared, t, u, r<6>;
.reg .pred p, q;
mov.u32 t, %tid.x;
mov.u32 shared, slots;
mad.lo.u32 shared, t, 8, shared;
mov.u32 u, %ctaid.x;
mad.lo.u32 t, u, {0}, t;
ld.param.u64 cells, [memory];
mad.wide.u32 cells, t, 8, cells;
add.u64 global, cells, {2};
)",
                  threadsPerBlock, columns.size(), forms.size() * columnBytes);
  for (size_t i = 0; i < columns.size(); ++i)
    text += std::format("ld.global.b64 column{}, [global + {}];\n", i,
                        (i + 1) * columnBytes);
  size_t offset = 0;
  for (const Form &form : forms) {
    std::vector<std::string> sources;
    for (const Type *type : form.operands) {
      auto column = std::ranges::find(columns, Column(type, sources.size()));
      sources.push_back(std::format("column{}", column - columns.begin()));
    }
    text += form.instantiate(sources, "result");
    text += std::format("st.global.b64 [cells + {}], result;\n", offset);
    offset += columnBytes;
  }
  return text + "}\n";
}

std::vector<Outcome> run(std::span<const Form> forms, bool optimise) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  require(cuInit(0));
  require(cuDeviceGet(&device, 0));
  require(cuDevicePrimaryCtxRetain(&context, device));

  std::vector<size_t> starts;
  for (size_t i = 0, size = codePerKernel; i < forms.size(); ++i) {
    if (size >= codePerKernel) {
      starts.push_back(i);
      size = 0;
    }
    // Each form costs at least its conversions and its store.
    size += 80 + forms[i].code.size() / 2;
  }
  starts.push_back(forms.size());

  std::vector<Outcome> outcomes(forms.size());
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> workers(
      std::max(std::thread::hardware_concurrency(), 1u));
  for (std::future<void> &worker : workers)
    worker = std::async(std::launch::async, [&] {
      require(cuCtxSetCurrent(context));
      for (size_t batch = 0; (batch = next++) + 1 < starts.size();) {
        size_t first = starts[batch], count = starts[batch + 1] - first;
        runBatch(forms.subspan(first, count),
                 std::span(outcomes).subspan(first, count), optimise);
      }
    });
  for (std::future<void> &worker : workers)
    worker.get();
  return outcomes;
}

} // namespace wis::differential
