/* Compiles PTX to a blob and runs it, with libwis and no CUDA toolkit:
 *
 *   cc squares.c -lwis -o squares && ./squares */

#include <wis/wis.h>

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 256 };

static const char ptx[] = ".version 8.0\n"
                          ".target sm_75\n"
                          ".address_size 64\n"
                          ".visible .entry squares(.param .u64 out) {\n"
                          "  .reg .u32 %i, %square;\n"
                          "  .reg .u64 %address;\n"
                          "  mov.u32 %i, %tid.x;\n"
                          "  mul.lo.u32 %square, %i, %i;\n"
                          "  ld.param.u64 %address, [out];\n"
                          "  mad.wide.u32 %address, %i, 4, %address;\n"
                          "  st.global.u32 [%address], %square;\n"
                          "  ret;\n"
                          "}\n";

static void check(WisStatus status) {
  if (status == WIS_OK)
    return;
  fprintf(stderr, "squares: %s\n", wisErrorMessage());
  exit(EXIT_FAILURE);
}

int main(void) {
  WisBlob blob;
  WisModule module;
  WisKernel kernel;
  check(wisCompile(ptx, sizeof(ptx) - 1, "squares.ptx", &blob));
  check(wisModuleLoad(blob.bytes, blob.size, &module));
  wisBlobFree(&blob);
  check(wisModuleKernel(module, "squares", &kernel));

  uint32_t results[COUNT];
  void *onDevice;
  void *arguments[] = {&onDevice};
  WisShape shape = {.grid = {1, 1, 1}, .block = {COUNT, 1, 1}};
  check(wisAllocate(WIS_MEMORY_DEVICE, sizeof(results), &onDevice));
  check(wisLaunch(NULL, kernel, &shape, arguments));
  check(wisCopy(NULL, results, onDevice, sizeof(results)));
  check(wisFree(onDevice));
  check(wisModuleUnload(module));

  for (uint32_t i = 0; i < COUNT; ++i) {
    if (results[i] != i * i) {
      fprintf(stderr, "squares: result %u is %u\n", i, results[i]);
      return EXIT_FAILURE;
    }
  }
  printf("squares: all %d results are correct\n", COUNT);
  return EXIT_SUCCESS;
}
