#include "runtime/device/cuda/CudaStream.h"

#include "runtime/device/cuda/Launcher.h"

namespace wis::device::cuda {
namespace {

using OwnedEvent = Owned<CUevent, &Driver::cuEventDestroy>;

llvm::Expected<OwnedEvent> createDriverEvent(CUcontext context,
                                             unsigned flags) {
  enter(context);
  CUevent event = nullptr;
  WIS_CU_TRY(cuEventCreate, &event, flags);
  return OwnedEvent(event, {context});
}

struct CudaEvent final : Event {
  OwnedEvent handle;

  static CUevent of(Event &event) {
    return static_cast<CudaEvent &>(event).handle.get();
  }

  llvm::Expected<float> millisecondsSince(Event &start) override {
    enter(handle.get_deleter().context);
    float milliseconds = 0;
    WIS_CU_TRY(cuEventElapsedTime, &milliseconds, of(start), handle.get());
    return milliseconds;
  }
};

class CudaStream final : public Stream {
public:
  CudaStream(CUcontext context, std::shared_ptr<CUstream_st> stream)
      : context(context), stream(std::move(stream)),
        launcher(context, this->stream.get()) {}

  llvm::Error launch(llvm::ArrayRef<Launch> launches) override {
    enter(context);
    return launcher.launch(launches);
  }

  llvm::Error copy(const Copy &copy) override {
    const auto &[to, from, extent] = copy;
    if (extent.slices == 1)
      return copyRows(to, from, extent);
    if (extent.rows > 1 && to.slicePitch % to.rowPitch == 0 &&
        from.slicePitch % from.rowPitch == 0) {
      auto volume = describe<CUDA_MEMCPY3D>(to, from, extent);
      volume.srcHeight = from.slicePitch / from.rowPitch;
      volume.dstHeight = to.slicePitch / to.rowPitch;
      volume.Depth = extent.slices;
      return WIS_CU(cuMemcpy3DAsync, &volume, get());
    }
    for (uint64_t slice = 0; slice < extent.slices; ++slice)
      if (auto error =
              copyRows(sliceOf(to, slice), sliceOf(from, slice), extent))
        return error;
    return llvm::Error::success();
  }

  llvm::Error fill(const Fill &fill) override {
    for (uint64_t slice = 0; slice < fill.extent.slices; ++slice)
      if (auto error =
              check(fillRows(sliceOf(fill.to, slice), fill), "cuMemset"))
        return error;
    return llvm::Error::success();
  }

  llvm::Error write(uint64_t to, llvm::ArrayRef<std::byte> bytes) override {
    return WIS_CU(cuMemcpyHtoDAsync, to, bytes.data(), bytes.size(), get());
  }

  llvm::Error record(Event &event) override {
    return WIS_CU(cuEventRecord, CudaEvent::of(event), get());
  }

  llvm::Error wait(Event &event) override {
    return WIS_CU(cuStreamWaitEvent, get(), CudaEvent::of(event), 0);
  }

  llvm::Error signal(Progress &progress, uint64_t ticket) override {
    return WIS_CU(cuStreamWriteValue64, get(), addressOf(&progress.done),
                  ticket, CU_STREAM_WRITE_VALUE_DEFAULT);
  }

  llvm::Error synchronize() override {
    return WIS_CU(cuStreamSynchronize, get());
  }

private:
  /// Also makes the stream's context current.
  CUstream get() const {
    enter(context);
    return stream.get();
  }

  static Strided sliceOf(const Strided &side, uint64_t slice) {
    return {side.address + slice * side.slicePitch, side.rowPitch};
  }

  template <typename Description>
  static Description describe(const Strided &to, const Strided &from,
                              const Extent &extent) {
    Description rows{};
    rows.srcMemoryType = rows.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
    rows.srcDevice = from.address;
    rows.srcPitch = from.rowPitch;
    rows.dstDevice = to.address;
    rows.dstPitch = to.rowPitch;
    rows.WidthInBytes = extent.rowBytes;
    rows.Height = extent.rows;
    return rows;
  }

  llvm::Error copyRows(const Strided &to, const Strided &from,
                       const Extent &extent) {
    if (extent.rows == 1)
      return WIS_CU(cuMemcpyAsync, to.address, from.address, extent.rowBytes,
                    get());
    auto rows = describe<CUDA_MEMCPY2D>(to, from, extent);
    return WIS_CU(cuMemcpy2DAsync, &rows, get());
  }

  CUresult fillRows(const Strided &to, const Fill &fill) {
    auto with = [&](auto fillLine, auto fillPlane) {
      size_t count = fill.extent.rowBytes / fill.patternBytes;
      if (fill.extent.rows == 1)
        return fillLine(to.address, fill.pattern, count, get());
      return fillPlane(to.address, to.rowPitch, fill.pattern, count,
                       fill.extent.rows, get());
    };
    if (fill.patternBytes == 1)
      return with(driver.cuMemsetD8Async, driver.cuMemsetD2D8Async);
    if (fill.patternBytes == 2)
      return with(driver.cuMemsetD16Async, driver.cuMemsetD2D16Async);
    return with(driver.cuMemsetD32Async, driver.cuMemsetD2D32Async);
  }

  CUcontext context;
  std::shared_ptr<CUstream_st> stream;
  Launcher launcher;
};

} // namespace

llvm::Expected<OwnedStream> createDriverStream(CUcontext context,
                                               int priority) {
  enter(context);
  CUstream stream = nullptr;
  WIS_CU_TRY(cuStreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING,
             priority);
  return OwnedStream(stream, {context});
}

Created<Stream> StreamSet::create(CUcontext context, int priority) {
  auto owned = createDriverStream(context, priority);
  if (!owned)
    return owned.takeError();
  std::shared_ptr<CUstream_st> stream = std::move(*owned);
  std::scoped_lock lock(mutex);
  std::erase_if(streams, [](auto &old) { return old.expired(); });
  streams.push_back(stream);
  return std::make_unique<CudaStream>(context, std::move(stream));
}

llvm::Error StreamSet::drain(CUcontext context) {
  std::unique_lock lock(mutex);
  std::vector<std::weak_ptr<CUstream_st>> present = streams;
  lock.unlock();

  std::vector<OwnedEvent> ends;
  for (const auto &weak : present) {
    std::shared_ptr<CUstream_st> stream = weak.lock();
    if (!stream || driver.cuStreamQuery(stream.get()) == CUDA_SUCCESS)
      continue;
    if (auto error = createDriverEvent(context, CU_EVENT_BLOCKING_SYNC |
                                                    CU_EVENT_DISABLE_TIMING)
                         .moveInto(ends.emplace_back()))
      return error;
    WIS_CU_TRY(cuEventRecord, ends.back().get(), stream.get());
  }
  for (const OwnedEvent &end : ends)
    WIS_CU_TRY(cuEventSynchronize, end.get());
  return llvm::Error::success();
}

Created<Event> createEvent(CUcontext context, bool timed) {
  auto event = std::make_unique<CudaEvent>();
  if (auto error = createDriverEvent(context, timed ? CU_EVENT_DEFAULT
                                                    : CU_EVENT_DISABLE_TIMING)
                       .moveInto(event->handle))
    return error;
  return event;
}

} // namespace wis::device::cuda
