/* NVIDIA's PTX compiler library keeps its constructors in .ctors. */
SECTIONS {
  .nvidia_ctors : {
    HIDDEN(wisCtorsBegin = .);
    KEEP(*libnvptxcompiler_static.a:*(.ctors))
    HIDDEN(wisCtorsEnd = .);
  }
} INSERT AFTER .data;
